import type {
  Context,
  ContextManager,
  Span,
  SpanContext,
  SpanOptions,
  TracerProvider,
} from '@opentelemetry/api';

/*
 * Every copy of @opentelemetry/api 1.x in a process shares what the app has registered through these two symbols.
 * Reading them needs no import, so a bundler has nothing to resolve, and an app with no SDK loads nothing.
 */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');
const SPAN_KEY = Symbol.for('OpenTelemetry Context Key SPAN');

interface Registry {
  trace?: TracerProvider;
  context?: ContextManager;
}

const shared: typeof globalThis & { [REGISTRY]?: Registry } = globalThis;

/** The app's OpenTelemetry. Without a context manager, no span has a parent, and links alone join them. */
export interface Tracer {
  hasActiveSpan: boolean;
  /** By default, as a child of the active span. */
  startSpan(name: string, options: SpanOptions, parent?: SpanContext): Span;
  /** The spans that `work` starts are children of this one. */
  within<T>(span: Span, work: () => T): T;
}

/** Nothing, unless an SDK is registered. That may happen after the store is opened, so ask each time. */
export function currentTracer(): Tracer | undefined {
  const { trace, context: manager } = shared[REGISTRY] ?? {};
  if (!trace) return undefined;
  const tracer = trace.getTracer('handraise');
  const active = manager?.active();
  // Of a parent in another process, an SDK reads nothing else.
  const under = (parent: SpanContext): Context | undefined =>
    active?.setValue(SPAN_KEY, { spanContext: () => parent });
  return {
    hasActiveSpan: active?.getValue(SPAN_KEY) !== undefined,
    startSpan: (name, options, parent) => tracer.startSpan(name, options, parent ? under(parent) : active),
    within: (span, work) =>
      manager && active ? manager.with(active.setValue(SPAN_KEY, span), work) : work(),
  };
}

/** For stored work, which is no part of the request that happened to start its runner, however that was sampled. */
export function outsideSpans<T>(work: () => T): T {
  const manager = shared[REGISTRY]?.context;
  return manager ? manager.with(manager.active().deleteValue(SPAN_KEY), work) : work();
}

/** As the W3C's header `traceparent` has it. */
export function traceparentOf(span: Span): string {
  const { traceId, spanId, traceFlags } = span.spanContext();
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
}

export function parseTraceparent(text = ''): SpanContext | undefined {
  const [, traceId, spanId, flags] =
    /^00-(?!0{32})([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/.exec(text) ?? [];
  if (!traceId || !spanId || !flags) return undefined;
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
}
