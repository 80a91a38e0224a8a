//! The store and the project's files, read-only, over `wasi:filesystem`.
#![allow(unsafe_code, reason = "the generated exports are unsafe functions")]

use std::sync::OnceLock;

use exports::nightward::engine::store::{self, Change, Extent, Failure, Request, Tree};
use exports::nightward::wasi::project;
use sha2::{Digest, Sha256};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, DirectoryEntry, ErrorCode, OpenFlags, PathFlags,
};

wit_bindgen::generate!({ path: ["../../../wit", "../wit"], world: "nightward:wasi/files", generate_all });

const CHUNK_BYTES: u64 = 1 << 20;

static STORE: OnceLock<String> = OnceLock::new();

struct Files;
export!(Files);

fn granted() -> Result<&'static Descriptor, ErrorCode> {
    static FOLDER: OnceLock<Option<Descriptor>> = OnceLock::new();
    let first = || preopens::get_directories().into_iter().next().map(|(folder, _)| folder);
    FOLDER.get_or_init(first).as_ref().ok_or(ErrorCode::NotPermitted)
}

fn open(path: &str, wanted: DescriptorType) -> Result<Descriptor, ErrorCode> {
    // Opening a pipe would block.
    if granted()?.stat_at(PathFlags::SYMLINK_FOLLOW, path)?.type_ != wanted {
        return Err(ErrorCode::Invalid);
    }
    granted()?.open_at(PathFlags::SYMLINK_FOLLOW, path, OpenFlags::empty(), DescriptorFlags::READ)
}

fn entries(folder: &str) -> Result<Vec<DirectoryEntry>, ErrorCode> {
    let stream = open(folder, DescriptorType::Directory)?.read_directory()?;
    std::iter::from_fn(|| stream.read_directory_entry().transpose()).collect()
}

fn each_chunk(path: &str, mut offset: u64, length: u64, mut take: impl FnMut(&[u8])) -> Result<u64, ErrorCode> {
    let file = open(path, DescriptorType::RegularFile)?;
    let end = offset.saturating_add(length).min(file.stat()?.size);
    while offset < end {
        let (chunk, _) = file.read(CHUNK_BYTES.min(end - offset), offset)?;
        if chunk.is_empty() {
            break;
        }
        take(&chunk);
        offset += chunk.len() as u64;
    }
    Ok(offset)
}

fn read(path: &str, offset: u64, length: u64) -> Result<Vec<u8>, ErrorCode> {
    let mut bytes = Vec::new();
    each_chunk(path, offset, length, |chunk| bytes.extend_from_slice(chunk)).map(|_| bytes)
}

fn size_and_digest(path: &str) -> Result<(u64, String), ErrorCode> {
    let mut hasher = Sha256::new();
    let size = each_chunk(path, 0, u64::MAX, |chunk| hasher.update(chunk))?;
    Ok((size, hex::encode(hasher.finalize())))
}

fn failed(path: &str) -> impl Fn(ErrorCode) -> Failure {
    move |code| Failure::Io(format!("could not read {path}: {}", code.name()))
}

fn not_plain(path: &str) -> Failure {
    Failure::UnsafePath(format!("{path} is a link or a special file, which a store must not hold"))
}

/// Where a store path is, or none if nothing is there. Nothing on the way to it may be a link.
fn resolve(path: &str) -> Result<Option<String>, Failure> {
    let mut full = STORE.get().cloned().unwrap_or_default();
    for part in [""].into_iter().chain(path.split('/').filter(|part| !part.is_empty())) {
        if part == ".." {
            return Err(Failure::UnsafePath(format!("{path} is not inside the store")));
        } else if !part.is_empty() {
            full = format!("{full}/{part}");
        }
        match granted().and_then(|folder| folder.stat_at(PathFlags::empty(), &full)).map(|stat| stat.type_) {
            Ok(DescriptorType::Directory | DescriptorType::RegularFile) => {}
            Ok(_) => return Err(not_plain(&full)),
            Err(ErrorCode::NoEntry) => return Ok(None),
            Err(code) => return Err(failed(&full)(code)),
        }
    }
    Ok(Some(full))
}

impl store::Guest for Files {
    fn list(tree: Tree, folder: String, suffix: String) -> Result<Vec<store::Entry>, Failure> {
        let Some(full) = resolve(&folder)?.filter(|_| tree == Tree::Working) else { return Ok(Vec::new()) };
        let describe = |DirectoryEntry { type_, name }| {
            let file = format!("{full}/{name}");
            if !matches!(type_, DescriptorType::RegularFile | DescriptorType::Unknown) {
                return Err(not_plain(&file));
            }
            let (size, digest) = size_and_digest(&file).map_err(failed(&file))?;
            Ok(store::Entry { path: if folder.is_empty() { name } else { format!("{folder}/{name}") }, size, digest })
        };
        entries(&full)
            .map_err(failed(&full))?
            .into_iter()
            .filter(|it| it.name.ends_with(&suffix))
            .map(describe)
            .collect()
    }

    fn read(tree: Tree, requests: Vec<Request>) -> Result<Vec<Option<Vec<u8>>>, Failure> {
        let answer = |Request { path, extent }| {
            let Some(full) = resolve(&path)?.filter(|_| tree == Tree::Working) else { return Ok(None) };
            let (offset, length) = if let Extent::Range(range) = extent { range } else { (0, u64::MAX) };
            let bytes = read(&full, offset, length).map_err(failed(&full))?;
            match extent {
                Extent::Unchanged(digest) if hex::encode(Sha256::digest(&bytes)) != digest => {
                    Err(Failure::Conflict(format!("store file {path} changed while nightward was working")))
                }
                _ => Ok(Some(bytes)),
            }
        };
        requests.into_iter().map(answer).collect()
    }

    fn commit(_: Vec<Change>) -> Result<(), Failure> {
        Err(Failure::Io("this store is read-only".into()))
    }
}

impl project::Guest for Files {
    fn choose_store(path: String) -> Result<(), String> {
        granted().map_err(|_| "the runtime has granted no folder")?;
        STORE.set(path).map_err(|_| "the store was already chosen".into())
    }

    fn kind_of(path: String) -> Option<project::Kind> {
        match granted().and_then(|root| root.stat_at(PathFlags::SYMLINK_FOLLOW, &path)).map(|stat| stat.type_) {
            Ok(DescriptorType::RegularFile) => Some(project::Kind::File),
            Ok(DescriptorType::Directory) => Some(project::Kind::Folder),
            Ok(_) | Err(ErrorCode::NoEntry | ErrorCode::Loop | ErrorCode::NotDirectory) => None,
            Err(_) => Some(project::Kind::Unseen),
        }
    }

    fn list(folder: String) -> Option<project::Listing> {
        let id = granted().ok()?.metadata_hash_at(PathFlags::SYMLINK_FOLLOW, &folder).ok()?;
        let describe = |DirectoryEntry { name, .. }| Self::kind_of(format!("{folder}/{name}")).map(|kind| (name, kind));
        let entries = entries(&folder).ok()?.into_iter().filter_map(describe).collect();
        Some(project::Listing { id: (id.lower, id.upper), entries })
    }

    fn read(path: String, most_bytes: u64) -> Option<Vec<u8>> {
        read(&path, 0, most_bytes).ok()
    }

    fn digest(path: String) -> Option<String> {
        let of_link = || Some(hex::encode(Sha256::digest(granted().ok()?.readlink_at(&path).ok()?)));
        size_and_digest(&path).ok().map(|(_, digest)| digest).or_else(of_link)
    }
}
