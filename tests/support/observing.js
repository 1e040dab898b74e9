// For startDaemon(): an nginx whose own config lets the filter only observe.
export const observingSite = (folder, port) =>
  `access_log off; portreeve observe; server { listen 127.0.0.1:${port}; root ${folder}/www; }`;
