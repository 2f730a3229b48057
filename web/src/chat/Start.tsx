import { Select } from 'antd';
import { useRef, useState } from 'react';
import { useNavigate } from 'react-router';
import { api } from '../api/client';
import { accountKey, queryClient } from '../api/queries';
import { openForm } from '../businessform/queries';
import { startFlow } from '../flow/queries';
import { useAccount } from '../session/account';
import { useTitle } from '../ui/Page';
import { Loaded } from '../ui/states';
import { Composer } from './Composer';
import { type Agent, callIn, refreshConversations, sendMessage, useAgents } from './queries';
import { useChatText } from './text';
import { Tour } from './Tour';
import { emptyTranscript } from './transcript';
import './chat.css';

const storageKey = 'countersign.agent';

/** The page before a conversation, which is created only by the first thing that is said or run. */
export default function Start() {
  const t = useChatText();
  const { name } = useAccount().member;
  useTitle(t('untitled'));
  return (
    <div className="start">
      <h1>{t('greeting', { name })}</h1>
      <Loaded query={useAgents()}>{({ items }) => <Opening agents={items} />}</Loaded>
    </div>
  );
}

function Opening({ agents }: { agents: Agent[] }) {
  const t = useChatText();
  const navigate = useNavigate();
  const [chosen, setChosen] = useState(() => localStorage.getItem(storageKey));
  const agent = agents.find(({ code }) => code === chosen) ?? agents[0];
  const created = useRef<{ id: string; agent: string }>(null);
  if (!agent) return null;

  const conversation = async () => {
    if (created.current?.agent !== agent.code)
      created.current = await api.post('/conversations', { body: { agent: agent.code } });
    return created.current.id;
  };

  async function open() {
    void refreshConversations();
    void queryClient.invalidateQueries({ queryKey: accountKey });
    await navigate(`/conversations/${await conversation()}`);
  }

  function choose(code: string) {
    localStorage.setItem(storageKey, code);
    setChosen(code);
  }

  const options = agents.map(({ code, name }) => ({ value: code, label: name || t('general') }));
  return (
    <>
      <div className="start-agent">
        {agents.length > 1 ? (
          <Select
            aria-label={t('agent')}
            options={options}
            value={agent.code}
            onChange={choose}
            popupMatchSelectWidth={false}
          />
        ) : (
          <strong>{options[0]?.label}</strong>
        )}
        <p>{agent.code ? agent.description : t('generalDescription')}</p>
      </div>
      {!agent.hasModel && <Tour transcript={emptyTranscript} />}
      <Composer
        agent={agent}
        onAdded={open}
        send={async (text, files) => sendMessage(await conversation(), text, files)}
        openForm={async (key, locale) => openForm(await conversation(), key, locale)}
        runFlow={async (code, input) => startFlow(await conversation(), code, input)}
        call={async (code, input) => callIn(await conversation(), code, input)}
      />
    </>
  );
}
