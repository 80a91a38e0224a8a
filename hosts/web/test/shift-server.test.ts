/** What `nightshift web` refuses. Requests are raw, since a browser would tidy their paths. */

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { tidyMetrics } from "./shift-metrics.ts";
import { pipeline } from "./shift-nights.ts";
import { Project } from "./shift-project.ts";

const PRIVATE = "words from outside the artifact folder";

const project = pipeline(["First"], { planner: "echo A plan." }, [
  { id: "plan", type: "agent", agent: "planner" },
]);
after(() => project.remove());
project.run("nightshift run --all");
project.write({
  "private.txt": PRIVATE,
  "private/run.log": PRIVATE,
  "private/state.json": JSON.stringify({ project: PRIVATE }),
  "private/metrics.json": JSON.stringify({ project: PRIVATE, features: [] }),
});
const id = project.newestRun();
const { url } = await project.web();
const { port } = new URL(url);
const inProject = (name: string) => path.join(project.root, name);

async function ask(target: string, options: http.RequestOptions = {}) {
  const request = http.request({ host: "127.0.0.1", port, path: target, agent: false, ...options });
  const [response] = (await once(request.end(), "response")) as [http.IncomingMessage];
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    body: await text(response),
  };
}

async function assertRefused(target: string): Promise<void> {
  const { status, body } = await ask(target);
  assert.ok(status >= 400 && status < 500, `${target} is answered with ${status}`);
  assert.ok(!body.includes(PRIVATE), target);
}

test("an artifact is plain text, and the page may load nothing from elsewhere", async () => {
  const { status, headers, body } = await ask(`/runs/${id}/tasks/T-1/plan.md`);
  assert.equal(status, 200);
  assert.match(body, /A plan\./);
  assert.match(headers["content-type"] ?? "", /^text\/plain; ?charset=utf-8$/i);
  assert.equal(headers["x-content-type-options"], "nosniff");
  assert.equal(headers["access-control-allow-origin"], undefined);
  const policy = `${(await ask("/tokens?run=1")).headers["content-security-policy"]}`;
  assert.match(policy, /default-src 'none'/);
  assert.doesNotMatch(policy, /unsafe-inline/);
});

test("dot segments leave no folder, however they are written", async () => {
  const ups = ["../", "%2e%2e/", "%2E%2E%2F", ".%2e/", "..%2f", "%252e%252e/", "..\\", "..%5c"];
  for (const up of ups) {
    await assertRefused(`/runs/${id}/${up.repeat(3)}private.txt`);
    await assertRefused(`/runs/${up.repeat(2)}private.txt`);
    await assertRefused(`/${up.repeat(2)}package.json`);
  }
  const absolute = inProject("private.txt");
  for (const name of [absolute, encodeURIComponent(absolute), "run.log%00", "%ff", "tasks", ""]) {
    await assertRefused(`/runs/${id}/${name}`);
  }
  await assertRefused(`/runs/${encodeURIComponent(project.root)}/private.txt`);
});

test("a link that leaves the artifact folder is neither followed nor listed", async () => {
  const link = (name: string, target: string) =>
    fs.symlinkSync(inProject(target), inProject(`.nightshift/runs/${name}`));
  const [linkedRun, linkedFiles] = ["20990101T000000.000000Z", "20980101T000000.000000Z"];
  link(`${id}/file.txt`, "private.txt");
  link(`${id}/folder`, "private");
  link(linkedRun, "private");
  fs.mkdirSync(inProject(`.nightshift/runs/${linkedFiles}`));
  for (const name of ["run.log", "state.json", "metrics.json"]) {
    link(`${linkedFiles}/${name}`, `private/${name}`);
  }

  for (const target of [
    `${id}/file.txt`,
    `${id}/folder/run.log`,
    `${linkedRun}/run.log`,
    `${linkedFiles}/run.log`,
  ]) {
    await assertRefused(`/runs/${target}`);
  }
  const listing = await ask("/api/runs");
  assert.equal(listing.status, 200);
  assert.doesNotMatch(listing.body, new RegExp(`${PRIVATE}|folder/run.log`));
  assert.ok(!(await ask("/api/metrics")).body.includes(PRIVATE));
});

test("a named pipe among the artifacts does not hang the server", async () => {
  project.run(`mkfifo .nightshift/runs/${id}/pipe`);
  await assertRefused(`/runs/${id}/pipe`);
  assert.equal((await ask("/api/runs")).status, 200);
});

test("a request for another host name gets nothing", async () => {
  for (const target of ["/", "/api/runs", "/api/metrics", `/runs/${id}/run.log`]) {
    for (const host of [`other.invalid:${port}`, `127.0.0.1.other.invalid:${port}`]) {
      const { status, body } = await ask(target, { headers: { host } });
      assert.equal(status, 421, `${host}${target}`);
      assert.ok(!body.includes("T-1"));
    }
  }
  assert.equal((await ask("/api/runs", { headers: { host: `localhost:${port}` } })).status, 200);
});

test("no method but GET is served", async () => {
  const target = `/runs/${id}/run.log`;
  const before = (await ask(target)).body;
  for (const method of ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"]) {
    for (const each of ["/", "/api/runs", "/mark", target]) {
      assert.equal((await ask(each, { method })).status, 405, `${method} ${each}`);
    }
  }
  assert.equal((await ask(target)).body, before);
});

test("with no run and no flag, public/metrics.json is served as it is", async (t) => {
  const metrics = JSON.stringify(tidyMetrics(), null, 2);
  const old = new Project({ "public/metrics.json": metrics });
  t.after(() => old.remove());
  const site = (await old.web()).url;
  assert.equal(await (await fetch(`${site}api/metrics`)).text(), metrics);
  assert.deepEqual((await (await fetch(`${site}api/runs`)).json()).runs, []);
  assert.deepEqual(fs.readdirSync(old.root), ["public"], "the server writes nothing");
});
