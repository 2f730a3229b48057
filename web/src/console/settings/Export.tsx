import { Button } from 'antd';
import { Download } from 'lucide-react';
import { Link } from 'react-router';
import { apiUrl } from '../../api/client';
import { Copyable } from '../../ui/Copyable';
import { Section } from '../../ui/Page';
import { useSettingsText } from './text';

export function Export() {
  const t = useSettingsText();
  return (
    <Section
      title={t('export.title')}
      description={t('export.description')}
      actions={
        <Button icon={<Download />} href={`${apiUrl}/admin/bundle`}>
          {t('export.download')}
        </Button>
      }
    >
      <p>{t('export.apply')}</p>
      <Copyable text="countersign bundle diff bundle.zip --local keep" />
      <Copyable text="countersign bundle apply bundle.zip --local keep" />
      <p>
        <Link to="/reference">{t('export.reference')}</Link>
      </p>
    </Section>
  );
}
