/**
 * Recognizes credentials, by the same names as the Python package.
 *
 * A mask that is too wide hides changes, so a name counts only by its last words: `tokenCount`,
 * `key` and `sortKey` name no credential.
 */

export type Environment = Record<string, string | undefined>;

export const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/dg;

/** A shorter value is likely to occur in ordinary text as well. */
const SHORTEST_SECRET = 6;
const LONGEST_NAME = 60;
const SERVICES =
  "access|api|auth|bearer|csrf|csrfmiddleware|id|refresh|secret|security|session|xsrf";
const KEYS = "access|api|auth|encryption|master|private|secret|session|signing|subscription";
const NAME = new RegExp(
  "(password|passwd|passphrase|secret)(s|_?\\d|_hash|_confirm(ation)?|_key_base)?$" +
    `|(^|_)(authorization|cookies?|credentials?|token|(${SERVICES})_?tokens?` +
    `|(${KEYS})_?keys?|(admin|db|mail|redis|smtp|user)_pass)$|[a-z]_pwd$`,
);
/** Settings about a credential, and the tokens that only mark a place in a list. */
const EXCEPTION =
  /^_*(has|is|max|min|n|needs?|num|requires?|show|uses?|with)_|(^|_)(allow_credentials|(continuation|next|page|pagination|sync)_token)$/;
const SERVICE = new RegExp(`(^|_)(${SERVICES})_?tokens?$|^x_`);
const HEADER = /^(authorization|cookie|[a-z\d]+(-[a-z\d]+)+)$/i;
const WORD = /^([A-Z]{0,14}|[A-Za-z][a-z]{0,19}([A-Z][a-z]{2,14}){0,4}|[\d.]{1,15})$/;
const RANDOM_KEY = /^(?=.*\d)(?=.*[A-Za-z])[\w+=-][\w+/=.-]{11,}$/;
/** To hide these would hide that the code has stopped redacting, or has changed a setting. */
const NO_SECRET =
  /^([*•]*|x{3,}|true|false|none|null|undefined|[<[(]?(redacted|hidden|filtered|masked)[>\])]?)$/i;
/** Any other first word may be part of the secret. */
const SCHEME = /^(basic|bearer|digest|negotiate|token)(?: +|$)/i;
/** A form's errors go by the names of its fields. */
const SENTENCE = /^[A-Z][a-z]+( [a-z\d]\S*)+( [a-z\d]\S*|[.!])$/;
/** As passwords these guard nothing, and they are common in text that is worth guarding. */
const PLACEHOLDER =
  /^(changeme|default|development|example|mariadb|password|postgres|secret|testing)$/i;

/** Whether a key, a header or a variable with this name may hold a credential. */
export function isCredentialName(name: string): boolean {
  return credentialWords(name) !== undefined;
}

export function isCredentialHeader(name: string): boolean {
  return isCredentialName(name) && HEADER.test(name);
}

export function isNoSecret(text: string): boolean {
  return NO_SECRET.test(text);
}

/** Whether `text` is a secret because it goes by that name. */
export function isCredential(name: string, text: string): boolean {
  const words = credentialWords(name);
  if (words === undefined || isNoSecret(text)) {
    return false;
  }
  // `Bearer undefined` is a request that has lost its token.
  if (schemeOf(name, text) !== undefined) {
    return !isNoSecret(text.replace(SCHEME, ""));
  }
  // Parsers have tokens too.
  if (words.endsWith("token") && !SERVICE.test(words) && !looksRandom(text)) {
    return false;
  }
  return HEADER.test(name) || words.includes("phrase") || !SENTENCE.test(text);
}

/** What a credential is stored as. */
export function credentialWhat(name: string, text: string): string {
  const scheme = schemeOf(name, text);
  if (scheme !== undefined) {
    return `${scheme} credential of header ${name.toLowerCase()}`;
  }
  return isCredentialHeader(name) ? `header ${name.toLowerCase()}` : `field ${name}`;
}

function schemeOf(name: string, text: string): string | undefined {
  return /authorization$/i.test(name) ? SCHEME.exec(text)?.[1] : undefined;
}

/** Whether it is like an issued token, as against a number or a name such as `LEFT_PAREN`. */
export function looksRandom(text: string): boolean {
  return /^[\w.~+/=:|-]{8,}$/.test(text) && !text.split("_").every((part) => WORD.test(part));
}

/** The name of each variable that holds a credential, and the credential. */
export function credentialsOf(environment: Environment): [name: string, text: string][] {
  return Object.entries(environment).flatMap(([name, given]) => {
    const value = String(given ?? "");
    // Outside the environment, a key is seldom a secret.
    const isWhole = isCredentialName(name) || (name.endsWith("_KEY") && RANDOM_KEY.test(value));
    const passwords = [...value.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
    return (isWhole ? [value, ...passwords] : passwords)
      .filter((text) => text.length >= SHORTEST_SECRET)
      .filter((text) => !PLACEHOLDER.test(text) && !isNoSecret(text))
      .map((text): [string, string] => [name, text]);
  });
}

function credentialWords(name: string): string | undefined {
  if (name.length > LONGEST_NAME) {
    return undefined;
  }
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[-. ]/g, "_").toLowerCase();
  return NAME.test(words) && !EXCEPTION.test(words) ? words : undefined;
}
