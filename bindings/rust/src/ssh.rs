//! Signs with `ssh-keygen`, which knows about agents, passphrases and hardware keys.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::{Context, Error, ErrorKind, Project, Result, git};

pub fn sign(project: &Project, key: Option<&Path>, statement: &str) -> Result<String> {
    let no_key = |problem: String| {
        Error::new(ErrorKind::BadSignature, format!("{problem}, so nothing was changed"))
            .hint("name an SSH key with --key FILE, or set git's user.signingkey to one")
    };
    let mut command = Command::new("ssh-keygen");
    command.args(["-q", "-Y", "sign", "-n", "nightward", "-f"]);
    let key = match key {
        Some(file) => file.to_string_lossy().into_owned(),
        None => git::ask(&project.root, &["config", "--type=path", "user.signingkey"])
            .map_err(|_| no_key("there is no key to sign with".into()))?,
    };
    // git lets the setting hold the public key itself, whose private half is in the agent.
    let literal =
        key.strip_prefix("key::").or(Some(key.as_str()).filter(|key| key.starts_with("ssh-") && key.contains(' ')));
    let mut public = tempfile::NamedTempFile::new().could_not("create a temporary file")?;
    match literal {
        Some(literal) => {
            writeln!(public, "{literal}").could_not("write a temporary file")?;
            command.arg(public.path()).arg("-U")
        }
        None if Path::new(&key).is_file() => command.arg(&key),
        None => return Err(no_key(format!("the key {key} is not a file"))),
    };
    let signature = git::output_of(&mut command, statement.as_bytes()).map_err(|error| no_key(error.message))?;
    Ok(String::from_utf8_lossy(&signature).into_owned())
}
