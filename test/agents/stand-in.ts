// A scripted model on loopback, in the four dialects that the agents speak. It keeps no place in the script:
// a conversation in which the model has had n turns gets step n, so a retry or a resume gets the right one.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';

const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const count = (list, isTurn) => list.filter(isTurn).length;

/** A step is `{ tool, input }`, text with which the model ends its turn, or a refusal: `{ status, headers, body }`. */
const DIALECTS = [
  {
    path: /\/v1\/messages(\?|$)/,
    history: ({ messages }) => messages,
    isTurn: ({ role }) => role === 'assistant',
    play(step, id) {
      const usage = { input_tokens: 10, output_tokens: 10 };
      const [block, delta] = step.tool
        ? [
            { type: 'tool_use', id: `toolu_${id}`, name: step.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(step.input) },
          ]
        : [
            { type: 'text', text: '' },
            { type: 'text_delta', text: step },
          ];
      const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'stand-in', content: [] };
      return [
        { type: 'message_start', message: { ...message, usage } },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: step.tool ? 'tool_use' : 'end_turn' }, usage },
        { type: 'message_stop' },
      ].map(event);
    },
  },
  {
    path: /\/v1\/responses$/,
    history: ({ input }) => input,
    isTurn: ({ type, role }) => role === 'assistant' || /^(function|custom_tool)_call$/.test(type),
    play(step, id) {
      const call = { call_id: `call_${id}`, name: step.tool, namespace: step.namespace };
      const item = !step.tool
        ? {
            type: 'message',
            role: 'assistant',
            id: `msg_${id}`,
            content: [{ type: 'output_text', text: step }],
          }
        : typeof step.input === 'string'
          ? { type: 'custom_tool_call', ...call, input: step.input }
          : { type: 'function_call', ...call, arguments: JSON.stringify(step.input) };
      const usage = { input_tokens: 10, output_tokens: 10, total_tokens: 20 };
      return [
        { type: 'response.created', response: { id: `resp_${id}` } },
        { type: 'response.output_item.done', item },
        { type: 'response.completed', response: { id: `resp_${id}`, usage } },
      ].map(event);
    },
  },
  {
    path: /:streamGenerateContent/,
    history: ({ contents }) => contents,
    // On a resume, it puts a note of its own where a response is missing.
    isTurn: ({ role, parts }) => role === 'model' && !parts[0]?.text?.startsWith('[The previous response'),
    play(step) {
      const part = step.tool ? { functionCall: { name: step.tool, args: step.input } } : { text: step };
      const candidates = [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }];
      const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 10, totalTokenCount: 20 };
      return [data({ candidates, usageMetadata })];
    },
  },
  {
    path: /\/v1\/chat\/completions$/,
    history: ({ messages }) => messages,
    isTurn: ({ role }) => role === 'assistant',
    play(step, id) {
      const call = { name: step.tool, arguments: JSON.stringify(step.input) };
      const delta = step.tool
        ? { tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: call }] }
        : { content: step };
      const chunk = (choice) => data({ id: `chat_${id}`, choices: [{ index: 0, ...choice }] });
      return [
        chunk({ delta: { role: 'assistant', ...delta } }),
        chunk({ delta: {}, finish_reason: step.tool ? 'tool_calls' : 'stop' }),
        data({ id: `chat_${id}`, choices: [], usage: { prompt_tokens: 10, completion_tokens: 10 } }),
        'data: [DONE]\n\n',
      ];
    },
  },
];

/** A step may be a function, which is awaited: a test holds the model back, or looks around, with one. */
export async function startModel() {
  const model = {
    /** The steps, or a function that picks them by all that the model has heard in the conversation. */
    script: [],
    /** All that the model has been told, in its latest conversation. */
    heard: '',
    url: '',
    close: () => server.close().closeAllConnections(),
  };
  let requests = 0;

  async function answer(request, response) {
    const text = await readText(request);
    const dialect = DIALECTS.find(({ path }) => path.test(request.url));
    if (!dialect) return void response.writeHead(404).end('{}');
    const body = JSON.parse(text);
    // A request with no tools is an errand on the side, such as finding a title.
    let step = 'ok';
    if (body.tools?.length > 0) {
      const history = dialect.history(body);
      model.heard = JSON.stringify(history);
      const { heard, script } = model;
      step =
        (typeof script === 'function' ? script(heard) : script)[count(history, dialect.isTurn)] ??
        'All done.';
      if (typeof step === 'function') step = await step(heard);
    }
    if (step.status) {
      response.writeHead(step.status, { 'content-type': 'application/json', ...step.headers });
      return void response.end(JSON.stringify(step.body));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(dialect.play(step, ++requests).join(''));
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error) => response.destroy(error));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
