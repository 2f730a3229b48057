// What the panel shows, and what its page last reported. It outlives the workbench's own pages.
import { useQuery } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { api, type Schemas } from '../api/client';

export type Presence = Schemas['AppPresence'];

interface Panel {
  /** The reference that was opened, without its scheme. */
  path?: string;
  /** Rises with each opening, so that the same reference can be opened again. */
  opening: number;
  /** Where there is no room for both, whether the panel covers the page. */
  inFront: boolean;
  presence?: Presence;
  /** The member has chosen not to tell the assistant what is in the panel. */
  withheld?: boolean;
  /** The last turn that this tab began beside an app. Only its values go into a form unasked. */
  turn?: string;
  /** Sends to the page in the panel. */
  tell?: (type: string, data?: unknown) => void;
}

const storageKey = 'countersign.panel';
const listeners = new Set<() => void>();
let panel: Panel = { path: sessionStorage.getItem(storageKey) ?? undefined, opening: 0, inFront: false };

export function changePanel(change: Partial<Panel>) {
  panel = { ...panel, ...change };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const usePanel = () => useSyncExternalStore(subscribe, () => panel);

/** Says where a reload opens the panel again. */
export const rememberPath = (path: string) => sessionStorage.setItem(storageKey, path);

/** Only the member's own click may lead here, never the assistant. */
export function openPanel(path: string) {
  rememberPath(path);
  changePanel({ path, opening: panel.opening + 1, inFront: true, presence: undefined });
}

export function closePanel() {
  sessionStorage.removeItem(storageKey);
  changePanel({ path: undefined, inFront: false, presence: undefined, withheld: false });
}

/** Sends a message with what the panel shows. */
export async function sendBeside(send: (presence?: Presence) => Promise<Schemas['BegunTurn']>) {
  const begun = await send(panel.withheld ? undefined : panel.presence);
  changePanel({ turn: begun.turn });
  return begun;
}

export const useApps = () =>
  useQuery({ queryKey: ['apps'], queryFn: async () => (await api.get('/apps')).items, staleTime: 60_000 });
