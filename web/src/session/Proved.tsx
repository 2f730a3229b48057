import { useEffect } from 'react';
import { useSearchParams } from 'react-router';
import { Note } from '../ui/Note';
import { Entrance } from './Entrance';
import { useProofText } from './proofText';
import { provedChannel } from './Reauthenticate';

/** Ends a re-authentication on a provider's page, and tells the window that waits for it. */
export default function Proved() {
  const t = useProofText();
  const refused = useSearchParams()[0].has('refused');
  useEffect(() => {
    if (refused) return;
    new BroadcastChannel(provedChannel).postMessage(null);
    window.close();
  }, [refused]);
  return (
    <Entrance title={t('title')}>
      <Note tone={refused ? 'bad' : 'good'}>{t(refused ? 'refused' : 'proved')}</Note>
    </Entrance>
  );
}
