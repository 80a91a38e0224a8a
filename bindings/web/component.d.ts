export const COMPONENT: string;
export const BUNDLE_READER: string;
