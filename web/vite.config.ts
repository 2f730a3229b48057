import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  // Relative to <base>, which the server sets to the public address's path.
  base: './',
  plugins: [react()],
  build: { chunkSizeWarningLimit: 900 },
  server: { host: '127.0.0.1', proxy: { '/api': { target: process.env.COUNTERSIGN_URL ?? 'http://127.0.0.1:8080' } } },
});
