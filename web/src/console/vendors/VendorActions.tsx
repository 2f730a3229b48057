import { Button } from 'antd';
import { ShieldQuestion, Users } from 'lucide-react';
import { useState } from 'react';
import type { Connection } from '../connections/queries';
import { MemberSync } from './MemberSync';
import { PermissionCheck } from './PermissionCheck';
import { useVendorText } from './text';

function actionOf({ adapter, auth }: Connection) {
  if (adapter === 'ruoyi') return { name: 'sync', Icon: Users, View: MemberSync } as const;
  if (adapter === 'kingdee' && auth.type !== 'password')
    return { name: 'check', Icon: ShieldQuestion, View: PermissionCheck } as const;
}

/** What only a RuoYi or a Kingdee connection offers. */
export function VendorActions({ connection }: { connection: Connection }) {
  const t = useVendorText();
  const [open, setOpen] = useState(false);
  const action = actionOf(connection);
  if (!action) return null;
  return (
    <>
      <Button icon={<action.Icon />} onClick={() => setOpen(true)}>
        {t(`${action.name}.title`)}
      </Button>
      {open && <action.View connection={connection} onClose={() => setOpen(false)} />}
    </>
  );
}
