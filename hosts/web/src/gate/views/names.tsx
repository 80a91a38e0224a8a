import { visible } from "@nightward/web/visible";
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
        {({ name, note }) => (
          <>
            <span class="name">{visible(name)}</span>
            {note && <span class="faint">{visible(note)}</span>}
          </>
        )}
      </VirtualList>
    </div>
  );
}
