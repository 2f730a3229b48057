import { AutoComplete, Button, Divider, Form, Space } from 'antd';
import { useRequired } from '../../ui/rules';
import type { Source } from '../import/SourcePicker';
import { useVendorText } from './text';

const modules = ['system', 'bpm', 'oa', 'hrm', 'crm', 'erp', 'infra'].map((value) => ({ value }));

/** Asks which module RuoYi should describe. */
export function ModulePicker({ onChoose }: { onChoose: (source: Source) => void }) {
  const t = useVendorText();
  const required = useRequired();
  return (
    <Form<{ module: string }>
      layout="vertical"
      onFinish={({ module }) => onChoose({ id: Date.now(), name: module, request: { module: module.trim() } })}
    >
      <Form.Item label={t('module.label')} extra={t('module.hint')} htmlFor="module">
        <Space.Compact block>
          <Form.Item name="module" noStyle rules={required}>
            <AutoComplete options={modules} showSearch={{ filterOption: true }} style={{ flex: 1 }} />
          </Form.Item>
          <Button type="primary" htmlType="submit">
            {t('module.check')}
          </Button>
        </Space.Compact>
      </Form.Item>
      <Divider plain>
        <span className="faint">{t('module.or')}</span>
      </Divider>
    </Form>
  );
}
