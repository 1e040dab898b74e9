// The admin listener's JSON, as the dashboard reads it.
import { request } from "./client.js";

/** For a server with `command()`: `api(path)` reads, and `api(path, body)` posts. */
export async function adminApi(server) {
  const { admin, token } = await server.command("dashboard");
  const headers = { Authorization: `Bearer ${token}` };
  return async (path, body) => {
    const sent = body && { method: "POST", body: JSON.stringify(body) };
    return JSON.parse((await request(`${admin}/api/${path}`, { headers, ...sent })).text);
  };
}
