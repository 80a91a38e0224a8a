function toggle(): string {
  const root = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.theme = (root.theme ?? system) === "dark" ? "light" : "dark";
  return root.theme;
}

/** Switches between light and dark. Until it is pressed, the page follows the system. */
export function ThemeButton({ onSwitch }: { onSwitch?(theme: string): void }) {
  const press = () => {
    const theme = toggle();
    onSwitch?.(theme);
  };
  return (
    <button type="button" aria-label="Switch between light and dark" onClick={press}>
      <svg width="14" height="14" viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="7" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M8 1a7 7 0 0 1 0 14z" fill="currentColor" />
      </svg>
    </button>
  );
}
