import { useLayoutEffect } from "preact/hooks";

/** Handles plain keys anywhere but in a field. A key that is held down counts once. */
export function useKeys(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => {
      const { key, target } = event;
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      if (target instanceof Element && target.closest("input, select, textarea, dialog")) return;
      if (!event.isTrusted || !Object.hasOwn(actions, key)) return;
      event.preventDefault();
      actions[key]?.();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
}
