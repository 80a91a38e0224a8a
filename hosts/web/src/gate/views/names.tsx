import { ListedName, shown } from "./text.tsx";
import { VirtualList } from "./virtual-list.tsx";

/** Behaviors by name, each with a note. */
export function Names({ label, of }: { label: string; of: { name: string; note?: string }[] }) {
  if (of.length === 0) return null;
  return (
    <div class="sheet names">
      <VirtualList
        label={label}
        items={of}
        rowHeight={34}
        routeOf={({ name }) => ({ page: "changes", behavior: name })}
      >
        {({ name, note }, index) => (
          <>
            <ListedName name={name} beside={[of[index - 1]?.name, of[index + 1]?.name]} />
            {note && <span class="faint">{shown(note)}</span>}
          </>
        )}
      </VirtualList>
    </div>
  );
}
