/** Asks V8 for what the language hides. The session is within this thread, and opens no port. */

import type { Runtime, Session } from "node:inspector";
import { createRequire } from "node:module";
import { runInThisContext } from "node:vm";

interface Properties {
  privateProperties?: Runtime.InternalPropertyDescriptor[];
  internalProperties?: Runtime.InternalPropertyDescriptor[];
}

export interface Script {
  url: string;
  source(): string;
}

const require = createRequire(import.meta.filename);
const SLOT = "nightward.inspected";
const NODE_ITSELF: Script = { url: "node:", source: () => "" };
let shared: Inspector | undefined;

export class Inspector {
  readonly #session: Session;
  /** Values pass between this code and the inspector through here. */
  readonly #slot: { value?: unknown } = {};
  readonly #slotId?: string;
  #scripts?: Map<string, Script>;

  private constructor() {
    // Not imported, because that throws in a Node that was built without it.
    this.#session = new (require("node:inspector").Session)();
    this.#session.connect();
    // Expressions are evaluated in the main realm, which need not be this module's.
    const global = runInThisContext("globalThis");
    global[SLOT] = this.#slot;
    this.#slotId = this.#remote("Runtime.evaluate", { expression: `this["${SLOT}"]` }).objectId;
    delete global[SLOT];
  }

  /** The thread has one session, which holds on to no object between uses. */
  static use<T>(ask: (inspector: Inspector) => T): T {
    shared ??= new Inspector();
    try {
      return ask(shared);
    } finally {
      shared.#slot.value = undefined;
      shared.#post("Runtime.releaseObjectGroup", { objectGroup: SLOT });
    }
  }

  /** Without private methods and accessors, which hold nothing. */
  privateFields(value: object): [name: string, value: unknown][] {
    const fields = this.#properties(value).privateProperties ?? [];
    return fields.flatMap(({ name, value }) => (value ? [[name, this.#local(value)]] : []));
  }

  proxyParts(proxy: object): { target: object; handler: object } {
    const [target, handler] = ["[[Target]]", "[[Handler]]"].map(
      (name) => this.#local(this.#internal(proxy, name)) as object,
    );
    return { target: target as object, handler: handler as object };
  }

  /** The variables that a function closes over, innermost first. */
  scopes(code: object): object[] {
    const scopes = this.#local(this.#internal(code, "[[Scopes]]")) ?? [];
    return Array.from(scopes as ArrayLike<{ object: object }>, (scope) => scope.object);
  }

  /** None for a native function. */
  scriptOf(code: object): Script | undefined {
    const id = this.#internal(code, "[[FunctionLocation]]")?.value.scriptId;
    // The debugger lists every script but the few that Node runs to set up a realm.
    return id === undefined ? undefined : (this.scripts().get(id) ?? NODE_ITSELF);
  }

  /** The scripts of this thread by id, and from now on each new one. */
  scripts(): Map<string, Script> {
    if (this.#scripts === undefined) {
      const scripts = new Map<string, Script>();
      this.#session.on("Debugger.scriptParsed", ({ params: { scriptId, url } }) => {
        let source: string | undefined;
        scripts.set(scriptId, { url, source: () => (source ??= this.#sourceOf(scriptId)) });
      });
      this.#post("Debugger.enable", {});
      this.#post("Debugger.setSkipAllPauses", { skip: true });
      this.#scripts = scripts;
    }
    return this.#scripts;
  }

  #sourceOf(scriptId: string): string {
    return this.#post<{ scriptSource: string }>("Debugger.getScriptSource", { scriptId })
      .scriptSource;
  }

  #internal(value: object, wanted: string): Runtime.RemoteObject | undefined {
    return this.#properties(value).internalProperties?.find(({ name }) => name === wanted)?.value;
  }

  #properties(value: object): Properties {
    this.#slot.value = value;
    const { objectId } = this.#callOnSlot("function () { return this.value }");
    const only = { ownProperties: true, nonIndexedPropertiesOnly: true };
    return this.#post("Runtime.getProperties", { objectId, ...only });
  }

  #local(remote: Runtime.RemoteObject | undefined): unknown {
    const { objectId, value, unserializableValue } = remote ?? {};
    const argument = { objectId, value, unserializableValue };
    this.#callOnSlot("function (value) { this.value = value }", argument);
    return this.#slot.value;
  }

  #callOnSlot(functionDeclaration: string, ...list: Runtime.CallArgument[]): Runtime.RemoteObject {
    const call = { objectId: this.#slotId, functionDeclaration, arguments: list };
    return this.#remote("Runtime.callFunctionOn", { ...call, objectGroup: SLOT });
  }

  #remote(method: string, parameters: object): Runtime.RemoteObject {
    return this.#post<{ result: Runtime.RemoteObject }>(method, parameters).result;
  }

  /** Within one thread, the answer comes before `post` returns. */
  #post<Answer>(method: string, parameters: object): Answer {
    let failure: Error | null = null;
    let answer: unknown;
    this.#session.post(method, parameters, (error, result) => {
      [failure, answer] = [error, result];
    });
    if (answer === undefined) {
      throw failure ?? new Error(`the inspector did not answer ${method}`);
    }
    return answer as Answer;
  }
}
