//! Keeps keys and passwords out of lookups, prompts, logs and artifacts.

use std::path::Path;
use std::sync::LazyLock;

use nightshift_text::pattern;
use regex::Regex;

use crate::config::{Backend, Config};
use nightward_worktree::files;

/// As `.gitignore` reads them: a line with `!` is an exception.
pub const SECRET_FILES: &str = ".env .env.* *.pem *.key *.p12 *.pfx id_rsa id_ecdsa id_ed25519 .netrc .pypirc .git-credentials \
    credentials.json !.env.example !.env.sample !.env.template";
const SECRET_WORDS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL"];
/// A shorter value would be found in ordinary text.
const SHORTEST: usize = 8;
pub const MASK: &str = "[secret]";

static WELL_KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    let private_key = r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?su:.)*?-----END [A-Z ]*PRIVATE KEY-----";
    pattern(&format!(
        r"(?-u){private_key}|\b(?:sk-[\w-]{{30}}|gh[pousr]_\w{{30}}|github_pat_\w{{30}}|xox[abp]-[\w-]{{20}}|AKIA\w{{16}})[\w-]*"
    ))
});

pub fn is_secret_file(path: &str) -> bool {
    let name = files::name(path).to_lowercase();
    let mut globs = SECRET_FILES.split_whitespace().rev();
    globs
        .find(|glob| nightward_text::path_matches(glob.trim_start_matches('!'), &name))
        .is_some_and(|glob| !glob.starts_with('!'))
}

/// Longest first, since one may hold another.
#[derive(Clone)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn find(config: &Config) -> Self {
        let key_variables: Vec<_> = (config.agents.iter())
            .filter_map(|agent| if let Backend::Model(model) = &agent.backend { model.key_variable() } else { None })
            .collect();
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let secret = |(name, value): (String, String)| {
            let is_named = key_variables.contains(&name.as_str())
                || SECRET_WORDS.iter().any(|word| name.to_uppercase().contains(word));
            let in_url = || Some(value.split_once("://")?.1.split_once('@')?.0.split_once(':')?.1.to_owned());
            if is_named && !Path::new(&value).exists() { Some(value.trim().to_owned()) } else { in_url() }
        };
        let mut values: Vec<_> =
            inherited.chain(dotenv(&config.root)).filter_map(secret).filter(|it| it.len() >= SHORTEST).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub fn mask(&self, text: &str) -> String {
        let text = WELL_KNOWN.replace_all(text, MASK).into_owned();
        self.0.iter().fold(text, |text, secret| if text.contains(secret) { text.replace(secret, MASK) } else { text })
    }
}

fn dotenv(root: &Path) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
    let is_dotenv = |name: &str| name.starts_with(".env") && is_secret_file(name);
    let texts = entries
        .filter(|it| is_dotenv(&it.file_name().to_string_lossy()))
        .filter_map(|it| files::read_text(&it.path()).ok());
    let assignment = |line: &str| {
        line.split_once('=').map(|(name, value)| (name.into(), value.trim().trim_matches(['"', '\'']).into()))
    };
    texts.flat_map(|text| text.lines().filter_map(assignment).collect::<Vec<_>>()).collect()
}
