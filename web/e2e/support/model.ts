import type { ServerResponse } from 'node:http';
import { listen } from './loopback';

export interface ModelRequest {
  messages: { role: string; content?: string }[];
}

export interface Reply {
  text?: string;
  calls?: [capability: string, input: object][];
  /** Answers with this HTTP status in place of a stream. */
  status?: number;
  /** Keeps the stream open after the text, and ends it with the text that this resolves to. */
  rest?: Promise<string>;
}

type Step = Reply | ((request: ModelRequest) => Reply);

/** An OpenAI-compatible server that gives the replies of its script, one for each request. */
export async function startModel() {
  const script: Step[] = [];
  const requests: ModelRequest[] = [];
  const server = await listen((_, body, response) => {
    const request = JSON.parse(body) as ModelRequest;
    requests.push(request);
    const step = script.shift() ?? { status: 400 };
    return stream(response, typeof step === 'function' ? step(request) : step, requests.length);
  });
  return { ...server, requests, will: (...steps: Step[]) => script.push(...steps) };
}

async function stream(response: ServerResponse, { text = '', calls = [], status, rest }: Reply, serial: number) {
  if (status) {
    response
      .writeHead(status, { 'Content-Type': 'application/json' })
      .end('{"error":{"message":"the script has no reply"}}');
    return;
  }
  response.writeHead(200, { 'Content-Type': 'text/event-stream' });
  const send = (delta: object, finish: string | null = null) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`);
  for (const content of text.match(/.{1,12}/gsu) ?? []) send({ content });
  if (rest) send({ content: await rest });
  calls.forEach(([name, input], index) =>
    send({
      tool_calls: [
        {
          index,
          id: `call_${serial}_${index}`,
          type: 'function',
          function: { name, arguments: JSON.stringify(input) },
        },
      ],
    }),
  );
  send({}, calls.length > 0 ? 'tool_calls' : 'stop');
  response.end('data: [DONE]\n\n');
}
