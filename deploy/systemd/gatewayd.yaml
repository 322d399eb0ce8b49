# Check this file with `gatewayd check`, and put it in force with `systemctl reload gatewayd`.
#
# Anyone may read it, so each secret is a file in /etc/gatewayd/secrets, which only root can.
# The unit sets SECRETS to systemd's copy of that folder, made when the service starts.

data_dir: /var/lib/gatewayd

http:
  listen: 127.0.0.1:8080

models:
  main:
    base_url: https://api.deepseek.com/v1 # any OpenAI-compatible server
    name: deepseek-flash
    api_keys: ["${file:${SECRETS:-secrets/}model-key}"]

agents:
  default:
    system_prompt: |
      You help our staff in chat. Be brief, and say so when you do not know.

bots:
  main:
    platform: feishu
    app_id: # cli_…
    app_secret: ${file:${SECRETS:-secrets/}app-secret}
    # Nobody is answered until named here. Write to the bot, and it tells you your id.
    allow_users: [] # ids such as ou_…, or "*" for everyone
    admins: []
