import type { Schemas } from '../../api/client';

type Preset = Pick<Schemas['Model'], 'protocol' | 'baseUrl'> & { name: string };

/** Only addresses: providers rename their models too often for a list of those to stay true. */
export const presets: Preset[] = [
  { name: 'DeepSeek', protocol: 'openai', baseUrl: 'https://api.deepseek.com/v1' },
  { name: 'Qwen', protocol: 'openai', baseUrl: 'https://dashscope.aliyuncs.com/compatible-mode/v1' },
  { name: 'GLM', protocol: 'openai', baseUrl: 'https://open.bigmodel.cn/api/paas/v4' },
  { name: 'Kimi', protocol: 'openai', baseUrl: 'https://api.moonshot.cn/v1' },
  { name: 'Gemini', protocol: 'openai', baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai' },
  { name: 'OpenAI', protocol: 'openai', baseUrl: 'https://api.openai.com/v1' },
  { name: 'Anthropic', protocol: 'anthropic', baseUrl: 'https://api.anthropic.com' },
  { name: 'Ollama', protocol: 'openai', baseUrl: 'http://127.0.0.1:11434/v1' },
  { name: 'vLLM', protocol: 'openai', baseUrl: 'http://127.0.0.1:8000/v1' },
  { name: 'llama.cpp', protocol: 'openai', baseUrl: 'http://127.0.0.1:8080/v1' },
];
