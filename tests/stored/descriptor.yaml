version: 1
id: acme
name: Acme
paths:
  user: ~/.acme/servers.yaml
  windows: "{app}/Acme/servers.yaml"
  project: .acme/servers.yaml
detect: [~/.acme]
format: yaml
root: [tools, mcp]
transports: {stdio: process, http: web}
keys: {command: run, url: address}
timeout: {key: wait, unit: s}
switch: {key: active, off: false}
reference: "%{NAME}"
defaults: {active: true}
desktop: true
