import { apiUrl } from '../api/client';
import { parseJson } from '../api/json';
import type { Event } from './transcript';

const firstDelay = 500;
const longestDelay = 8000;

interface Listener {
  /** Gets each event once and in order, gathered by frame. */
  onEvents: (events: Event[]) => void;
  onConnection: (connected: boolean) => void;
}

/**
 * Follows a conversation's events from its start, until the returned function is called.
 * It reconnects by itself, because EventSource gives up for good on a proxy's 502.
 */
export function follow(id: string, { onEvents, onConnection }: Listener) {
  let source: EventSource | undefined;
  let gathered: Event[] = [];
  let after = 0;
  let delay = firstDelay;
  let frame = 0;
  let timer = 0;

  function deliver() {
    const events = gathered;
    gathered = [];
    onEvents(events);
  }

  function disconnect() {
    source?.close();
    clearTimeout(timer);
  }

  function connect() {
    disconnect();
    // Over HTTP/1.1 a browser has six connections to a host, for all its tabs together.
    if (document.hidden) return;
    source = new EventSource(`${apiUrl}/conversations/${encodeURIComponent(id)}/events?after=${after}`);
    source.onopen = () => {
      delay = firstDelay;
      onConnection(true);
    };
    source.onmessage = ({ data }: MessageEvent<string>) => {
      const event = parseJson(data) as Event;
      after = event.seq;
      if (gathered.push(event) === 1) frame = requestAnimationFrame(deliver);
    };
    source.onerror = () => {
      disconnect();
      onConnection(false);
      timer = window.setTimeout(connect, delay);
      delay = Math.min(delay * 2, longestDelay);
    };
  }

  connect();
  document.addEventListener('visibilitychange', connect);
  return () => {
    document.removeEventListener('visibilitychange', connect);
    cancelAnimationFrame(frame);
    disconnect();
  };
}
