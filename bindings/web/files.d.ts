export const GENERATED: string;
export function moduleNames(): string[];
export function modules(name: string): WebAssembly.Module;
