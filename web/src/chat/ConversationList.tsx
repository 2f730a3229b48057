import { NavLink } from 'react-router';
import { api } from '../api/client';
import { usePages } from '../api/queries';
import { NavHeading } from '../shell/Shell';
import { Loaded, More } from '../ui/states';
import { conversationsKey } from './queries';
import { useChatText } from './text';

export function ConversationList() {
  const t = useChatText();
  const list = usePages(conversationsKey, (cursor) => api.get('/conversations', { params: { query: { cursor } } }));
  return (
    <Loaded query={list}>
      {(conversations) => {
        // One whose first message was refused has no title, and nothing to show.
        const begun = conversations.filter(({ title }) => title);
        return (
          <>
            {begun.length > 0 && <NavHeading>{t('conversations')}</NavHeading>}
            {begun.map(({ id, title }) => (
              <NavLink key={id} to={`/conversations/${id}`} className="nav-item" title={title}>
                <span className="clipped">{title}</span>
              </NavLink>
            ))}
            <div>
              <More query={list} />
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
