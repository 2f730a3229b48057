// What the pages use of the CRM's records and of Countersign's bridge.

type Values = Record<string, string | number>;

interface Account {
  id: string;
  name: string;
  status: 'lead' | 'active' | 'closed';
  owner: string;
  city: string;
  creditLimit: number;
  phone: string;
  note: string;
}

interface Visit {
  id: string;
  account: string;
  host: string;
  date: string;
}

interface Page<T> {
  items: T[];
  next?: string;
  total?: number;
}

interface Issue {
  field?: string;
  message: string;
}

interface Result {
  ref?: string;
  base?: Account;
  baseVersion?: string;
  issues?: Issue[];
  consequences?: { text: string }[];
}

interface Item {
  id: string;
  op: string;
  revision: number;
  target?: string;
  state: 'pending' | 'applied' | 'abandoned';
  mark: string;
  applicable: boolean;
  dryRun: Result;
  fields: Record<
    string,
    Partial<Record<'base' | 'proposed' | 'input', string | number | null>> & { editedBy?: string; redacted?: boolean }
  >;
}

interface Draft {
  id: string;
  items: Item[];
}

interface Context {
  locale: 'zh' | 'en';
  theme: 'light' | 'dark';
}

interface Presence {
  selection?: { type: string; id: string; fields: object }[];
  form?: { op: string; id?: string };
}

/** One page of the CRM, and its answers to the bridge. */
interface View {
  nodes: (Node | false)[];
  presence?: Presence;
  fill?: (op: string, values: Values) => void;
  /** Whether drawing it again would lose the member's typing. */
  unsaved?: () => boolean;
  /** The part that can be drawn again regardless. */
  refresh?: () => Promise<void>;
}

declare const k3: {
  home: string;
  ready: Promise<Context>;
  fetch(url: string, init?: RequestInit): Promise<Response>;
  present(presence: Presence): void;
  toast(text: string): void;
  on(event: 'fill', listener: (fill: { op: string; values: Values }) => void): void;
  on(event: 'changed', listener: () => void): void;
  on(event: 'context', listener: (context: Context) => void): void;
  provenance(
    ref: string,
  ): Promise<{ provenance: { at: string; op: string; via: string; subject: string; name?: string }[] }>;
  drafts: {
    list(query?: { target?: string }): Promise<{ drafts: Draft[] }>;
    edit(draft: string, item: string, revision: number, fields: Values): Promise<{ item: Item }>;
    discard(draft: string, item: string): Promise<unknown>;
    rebase(draft: string, item: string): Promise<unknown>;
    apply(draft: string): unknown;
  };
};
