// The frame of a page with a few things on it, each of which can be tested and edited.
import { Button } from 'antd';
import { type LucideIcon, Pencil, Plus } from 'lucide-react';
import { type ComponentProps, Fragment, type ReactNode, useState } from 'react';
import { Page } from '../../ui/Page';
import { Empty, Loaded } from '../../ui/states';
import { useConsoleText } from '../text';
import './tiles.css';

interface PageProps<Item> {
  words: (key: 'title' | 'description' | 'add' | 'none' | 'noneHint') => string;
  icon: LucideIcon;
  query: ComponentProps<typeof Loaded<{ items: Item[] }>>['query'];
  tile: (item: Item, edit: () => void) => ReactNode;
  /** Without an item, one is added. */
  editor: (item: Item | undefined, close: () => void) => ReactNode;
  children?: ReactNode;
}

export function TilePage<Item extends { code: string }>({
  words,
  icon,
  query,
  tile,
  editor,
  children,
}: PageProps<Item>) {
  const [editing, setEditing] = useState<{ item?: Item }>();
  const add = (
    <Button type="primary" icon={<Plus />} disabled={!query.data} onClick={() => setEditing({})}>
      {words('add')}
    </Button>
  );
  return (
    <Page wide title={words('title')} description={words('description')} actions={add}>
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={icon} title={words('none')}>
              {words('noneHint')}
            </Empty>
          ) : (
            <div className="tiles">
              {items.map((item) => (
                <Fragment key={item.code}>{tile(item, () => setEditing({ item }))}</Fragment>
              ))}
            </div>
          )
        }
      </Loaded>
      {children}
      {editing && editor(editing.item, () => setEditing(undefined))}
    </Page>
  );
}

interface TileProps {
  title: string;
  code: string;
  address: string;
  actions: ReactNode;
  /** Its verdict is dropped on editing, since it is about how things were. */
  test: { reset: () => void };
  onEdit: () => void;
  children: ReactNode;
}

export function Tile({ title, code, address, actions, test, onEdit, children }: TileProps) {
  const t = useConsoleText();
  return (
    <section className="tile sheet" aria-label={`${title} (${code})`}>
      <header>
        <h2>{title}</h2>
        <code className="chip">{code}</code>
      </header>
      <code className="faint">{address}</code>
      {children}
      <footer className="row">
        {actions}
        <Button
          type="text"
          className="pushed"
          icon={<Pencil />}
          onClick={() => {
            test.reset();
            onEdit();
          }}
        >
          {t('edit')}
        </Button>
      </footer>
    </section>
  );
}
