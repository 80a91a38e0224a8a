import { useRef } from "preact/hooks";
import { useKeys } from "../page/keys.ts";

const KEYS: [string[], string][] = [
  [["1", "2", "3", "4"], "Go to a page"],
  [["/"], "Search the changes"],
  [["j", "k"], "Open the next or the previous change"],
  [["↓", "↑", "Home", "End"], "Move in a list"],
  [["Enter"], "Open what the list points at"],
  [["?"], "Show this help"],
];

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const open = () => dialog.current?.showModal();
  useKeys({ "?": open });
  return (
    <>
      <button type="button" class="for-keyboards" aria-label="Keyboard shortcuts" onClick={open}>
        ?
      </button>
      <dialog ref={dialog} class="card" aria-labelledby="help-title">
        <div class="stack">
          <h2 id="help-title">Keyboard shortcuts</h2>
          <dl class="facts">
            {KEYS.map(([keys, action]) => (
              <>
                <dt class="row">
                  {keys.map((key) => (
                    <kbd>{key}</kbd>
                  ))}
                </dt>
                <dd>{action}</dd>
              </>
            ))}
          </dl>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </div>
      </dialog>
    </>
  );
}
