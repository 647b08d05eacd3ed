import { useEffect, useState } from 'react';
import type { Transcript } from '../../lib/messages';

const RETRY_MS = 1000;
/** A connection that died as a phone changed networks gives no sign, so each is replaced after this long. */
const RENEW_MS = 30_000;

/** The stored chat, kept up to date through restarts of the server. */
export function useTranscript(initial: Transcript): Transcript {
  const [transcript, setTranscript] = useState(initial);
  useEffect(() => {
    let source: EventSource | undefined;
    let timer: number | undefined;
    function connectIn(ms: number) {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        source?.close();
        source = new EventSource('/api/chat/live');
        // oxlint-disable-next-line typescript/no-unsafe-argument -- the route is built from the same type
        source.onmessage = ({ data }: MessageEvent<string>) => setTranscript(JSON.parse(data));
        // By itself, an EventSource gives up for good at a load balancer's 502.
        source.onerror = () => connectIn(RETRY_MS);
        connectIn(RENEW_MS);
      }, ms);
    }
    connectIn(0);
    return () => {
      clearTimeout(timer);
      source?.close();
    };
  }, []);
  return transcript;
}
