//! The files in which libpq looks for a user's passwords, services and certificates.

use std::path::{Path, PathBuf};
use std::{env, fs};

use etcetera::BaseStrategy;

use crate::domain::encoding::text_of;
use crate::domain::error::{Error, Result};

/// A file by its name in the home folder, or on Windows by that in `%APPDATA%\postgresql`.
fn usual(in_home: &str, on_windows: &str) -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(if cfg!(windows) {
        folders.config_dir().join("postgresql").join(on_windows)
    } else {
        folders.home_dir().join(in_home)
    })
}

/// One of the user's certificates or keys, if it is there.
pub fn tls_file(name: &str) -> Option<PathBuf> {
    usual(&format!(".postgresql/{name}"), name).filter(|file| file.exists())
}

fn read(file: &Path) -> Option<String> {
    text_of(&fs::read(file).ok()?).ok().map(String::from)
}

/// The password for a host, port, database and user.
pub fn password(file: Option<&Path>, login: [&str; 4]) -> Option<String> {
    let file = file.map(Path::to_owned).or_else(|| usual(".pgpass", "pgpass.conf"))?;
    password_in(&read(&file)?, login)
}

fn password_in(text: &str, login: [&str; 4]) -> Option<String> {
    text.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let (mut fields, mut chars) = (vec![String::new()], line.chars());
        while let Some(c) = chars.next() {
            match c {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.push(chars.next().unwrap_or(c)),
                _ => fields.last_mut()?.push(c),
            }
        }
        let matches = fields.iter().zip(login).all(|(field, own)| field == "*" || field == own);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

/// The settings of a service, from the user's file or else the system's.
pub fn service(name: &str) -> Result<Vec<(String, String)>> {
    let own = env::var_os("PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| usual(".pg_service.conf", ".pg_service.conf"));
    let shared = env::var_os("PGSYSCONFDIR").unwrap_or_else(|| "/etc/postgresql-common".into());
    let files = own.into_iter().chain([Path::new(&shared).join("pg_service.conf")]);
    files.filter_map(|file| read(&file)).find_map(|text| service_in(&text, name)).ok_or_else(|| {
        Error::invalid(format!("there is no PostgreSQL service called \"{name}\""))
            .with_hint("define it in ~/.pg_service.conf, or name its file in PGSERVICEFILE")
    })
}

fn service_in(text: &str, name: &str) -> Option<Vec<(String, String)>> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.find(|line| *line == format!("[{name}]"))?;
    let pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|it| it.split_once('='));
    Some(pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect())
}

#[test]
fn the_first_line_that_fits_gives_the_password() {
    let text = "#h:*:*:*:comment\r\nh:1\r\nh:1:d:other:no\r\n\\:\\:1:*:*:u:a\\:b\\\\c\r\n*:1:d:u:yes\r\n*:*:*:*:late";
    assert_eq!(password_in(text, ["h", "1", "d", "u"]).unwrap(), "yes");
    assert_eq!(password_in(text, ["::1", "2", "d", "u"]).unwrap(), r"a:b\c");
    assert_eq!(password_in("h:1:d:u:p", ["h", "2", "d", "u"]), None);
}
