//! The catalog's address, read as libpq reads it: the URL, then a service, then the `PG…` variables.
//!
//! No message here quotes the address, which may hold a password.

use std::collections::BTreeMap;
use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::Config;

use super::user_files;
use crate::domain::error::{Error, Result};

const TIME_TO_CONNECT: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, PartialEq)]
enum Support {
    /// It is read here.
    Own,
    /// The client library takes it as it is.
    Passed,
    /// A connection is as good without it.
    Ignored,
    /// It asks for something that engmem cannot do, unless its value is one of these.
    Refused(&'static [&'static str]),
}

/// libpq's settings, each with the variable that stands in for it.
const SETTINGS: [(&str, &str, Support); 38] = {
    use Support::{Ignored, Own, Passed, Refused};
    [
        ("host", "PGHOST", Own),
        ("hostaddr", "PGHOSTADDR", Own),
        ("port", "PGPORT", Own),
        ("user", "PGUSER", Own),
        ("dbname", "PGDATABASE", Own),
        ("password", "PGPASSWORD", Own),
        ("passfile", "PGPASSFILE", Own),
        ("service", "PGSERVICE", Own),
        ("connect_timeout", "PGCONNECT_TIMEOUT", Own),
        ("sslmode", "PGSSLMODE", Own),
        ("sslrootcert", "PGSSLROOTCERT", Own),
        ("sslcert", "PGSSLCERT", Own),
        ("sslkey", "PGSSLKEY", Own),
        ("keepalives_count", "", Own),
        ("options", "PGOPTIONS", Passed),
        ("application_name", "PGAPPNAME", Passed),
        ("channel_binding", "PGCHANNELBINDING", Passed),
        ("sslnegotiation", "PGSSLNEGOTIATION", Passed),
        ("target_session_attrs", "PGTARGETSESSIONATTRS", Passed),
        ("keepalives", "", Passed),
        ("keepalives_idle", "", Passed),
        ("keepalives_interval", "", Passed),
        ("keepalives_retries", "", Passed),
        ("tcp_user_timeout", "", Own),
        ("client_encoding", "", Ignored),
        ("fallback_application_name", "", Ignored),
        ("load_balance_hosts", "", Ignored),
        ("sslcompression", "", Ignored),
        ("sslsni", "", Ignored),
        ("krbsrvname", "", Ignored),
        ("gssencmode", "PGGSSENCMODE", Refused(&["disable", "prefer"])),
        ("sslcertmode", "PGSSLCERTMODE", Refused(&["allow"])),
        ("ssl_min_protocol_version", "", Refused(&["TLSv1", "TLSv1.1", "TLSv1.2"])),
        ("sslpassword", "", Refused(&[])),
        ("sslcrl", "PGSSLCRL", Refused(&[])),
        ("sslcrldir", "PGSSLCRLDIR", Refused(&[])),
        ("require_auth", "PGREQUIREAUTH", Refused(&[])),
        ("requirepeer", "PGREQUIREPEER", Refused(&[])),
    ]
};

#[derive(Clone)]
pub struct Address {
    /// Tried in order.
    pub(super) servers: Vec<Server>,
    pub(super) tls: Tls,
    /// For each server.
    pub(super) time_to_connect: Duration,
}

#[derive(Clone)]
pub(super) struct Server {
    pub config: Config,
    pub security: Security,
}

/// What a connection to one server must have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Security {
    None,
    /// For a server on this machine: TLS only if it insists, with any certificate.
    IfDemanded,
    /// A certificate from the authority that the user has named, for any name.
    Authority,
    /// A trusted certificate for the server's name.
    Full,
}

/// The files that the user has named.
#[derive(Clone)]
pub(super) struct Tls {
    pub authorities: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

type Settings = BTreeMap<String, String>;

fn malformed() -> Error {
    Error::invalid("the catalog's address cannot be read").with_hint(
        "give a postgresql:// URL with a user, a host and a database; percent-encode an @ in the password",
    )
}

fn wrong_value(name: &str) -> Error {
    Error::invalid(format!("the catalog's address has a value for {name} that engmem cannot use"))
        .with_hint("correct it there, or in the PG… variable that sets it")
}

fn support_of(name: &str) -> Option<Support> {
    SETTINGS.iter().find(|(known, ..)| *known == name).map(|(.., support)| *support)
}

/// What a URL itself says.
fn settings_in(url: &str) -> Option<Settings> {
    let rest = url.strip_prefix("postgresql://").or_else(|| url.strip_prefix("postgres://"))?;
    // A password may hold a question mark, and a setting's value an @.
    let begins_settings = |at: &usize| {
        rest[at + 1..].split_once('=').is_some_and(|(name, _)| support_of(name).is_some())
    };
    let (rest, query) = match rest.match_indices('?').map(|(at, _)| at).find(begins_settings) {
        Some(at) => (&rest[..at], &rest[at + 1..]),
        None => (rest.trim_end_matches('?'), ""),
    };
    let (login, place) = rest.split_once('@').unwrap_or(("", rest));
    if place.contains(['@', '?']) {
        return None;
    }
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (servers, database) = place.split_once('/').unwrap_or((place, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = servers
        .split(',')
        .map(|server| {
            server.rsplit_once(':').filter(|_| !server.ends_with(']')).unwrap_or((server, ""))
        })
        .map(|(host, port)| (host.trim_matches(['[', ']']), port))
        .unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let mut pairs = vec![("user", user), ("password", password), ("dbname", database)];
    pairs.extend([("host", &*hosts), ("port", &*ports)]);
    pairs.retain(|(name, value)| {
        !value.is_empty() && (*name != "port" || value.contains(|c| c != ','))
    });
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        pairs.push(pair.split_once('=').filter(|(name, _)| support_of(name).is_some())?);
    }
    let decoded = |(name, value): (&str, &str)| {
        Some((name.to_owned(), percent_decode_str(value).decode_utf8().ok()?.into_owned()))
    };
    pairs.into_iter().map(decoded).collect()
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        Self::parse_with(url, |name| env::var(name).ok())
    }

    fn parse_with(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let given = settings_in(url).ok_or_else(malformed)?;
        let from_variable = |(name, source, _): &(&str, &str, Support)| {
            Some(((*name).to_owned(), variable(source).filter(|value| !value.is_empty())?))
        };
        let mut settings: Settings = SETTINGS.iter().filter_map(from_variable).collect();
        if let Some(service) = given.get("service").or(settings.get("service")) {
            settings.extend(user_files::service(&service.clone())?);
        }
        settings.extend(given);
        settings.retain(|_, value| !value.is_empty());
        Self::from_settings(&settings)
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let get = |name: &str| settings.get(name).map(String::as_str);
        let common = common_config(settings)?;
        let list = |name: &str| get(name).map_or(Vec::new(), |it| it.split(',').collect());
        let (hosts, addresses, ports) = (list("host"), list("hostaddr"), list("port"));
        let count = hosts.len().max(addresses.len()).max(1);
        if ports.len() > 1 && ports.len() != count {
            return Err(wrong_value("port"));
        }
        let authorities = get("sslrootcert").filter(|file| *file != "system").map(PathBuf::from);
        let server = |at: usize| {
            let given = |list: &[&'_ str]| {
                list.get(at).filter(|it| !it.is_empty()).map(|it| it.to_string())
            };
            let (mut config, address) = (common.clone(), given(&addresses));
            let host = given(&hosts).or(address.clone()).unwrap_or_else(|| usual_host().into());
            let port = given(&ports)
                .or_else(|| get("port").filter(|_| ports.len() == 1).map(String::from));
            let port =
                port.map_or(Ok(5432), |port| port.parse()).map_err(|_| wrong_value("port"))?;
            config.host(&host).port(port);
            if let Some(address) = &address {
                config.hostaddr(address.parse().map_err(|_| wrong_value("hostaddr"))?);
            }
            let listed = || {
                let name = if host == usual_host() { "localhost" } else { &host };
                let user = common.get_user().unwrap_or_default();
                let login = [name, &port.to_string(), common.get_dbname().unwrap_or(user), user];
                user_files::password(get("passfile").map(Path::new), login)
            };
            if let Some(password) = get("password").map(String::from).or_else(listed) {
                config.password(password);
            }
            let place = address.as_deref().unwrap_or(&host);
            Ok(Server { config, security: security(get("sslmode"), place, authorities.is_some())? })
        };
        let seconds = get("connect_timeout").map(str::parse::<i32>).transpose();
        Ok(Self {
            servers: (0..count).map(server).collect::<Result<_>>()?,
            time_to_connect: match seconds.map_err(|_| wrong_value("connect_timeout"))? {
                None => TIME_TO_CONNECT,
                Some(..=0) => Duration::MAX,
                Some(seconds) => Duration::from_secs(seconds.unsigned_abs().into()),
            },
            tls: Tls {
                authorities,
                certificate: get("sslcert").map(PathBuf::from),
                key: get("sslkey").map(PathBuf::from),
            },
        })
    }
}

/// What is the same for every server.
fn common_config(settings: &Settings) -> Result<Config> {
    // After 30 seconds, a connection to a host that has vanished is given up.
    let mut text = String::from("application_name=engmem keepalives_idle=30");
    for (name, value) in settings {
        match support_of(name) {
            Some(Support::Own | Support::Ignored) => {}
            Some(Support::Refused(harmless)) if harmless.contains(&value.as_str()) => {}
            Some(Support::Passed) => {
                let pair = format!(" {name}='{}'", value.replace('\\', r"\\").replace('\'', r"\'"));
                pair.parse::<Config>().map_err(|_| wrong_value(name))?;
                text += &pair;
            }
            Some(Support::Refused(_)) | None => {
                return Err(Error::invalid(format!(
                    "engmem cannot connect with the setting {name}"
                ))
                .with_hint("leave it out, or connect through a local proxy that has it"));
            }
        }
    }
    let mut config: Config = text.parse().map_err(|_| malformed())?;
    let number = |name: &str| {
        settings.get(name).map(|it| it.parse::<u32>().map_err(|_| wrong_value(name))).transpose()
    };
    config.tcp_user_timeout(Duration::from_millis(
        number("tcp_user_timeout")?.unwrap_or(30_000).into(),
    ));
    if let Some(count) = number("keepalives_count")? {
        config.keepalives_retries(count);
    }
    let user = settings.get("user").cloned().or_else(|| whoami::username().ok());
    // The server's refusals quote the user, who with a colon would be the password too.
    config.user(&user.filter(|user| !user.contains(':')).ok_or_else(malformed)?);
    if let Some(database) = settings.get("dbname") {
        config.dbname(database);
    }
    Ok(config)
}

/// Where a server on this machine listens, unless it was told otherwise.
fn usual_host() -> &'static str {
    let sockets = ["/var/run/postgresql", "/tmp"].into_iter();
    sockets.filter(|_| cfg!(unix)).find(|folder| Path::new(folder).is_dir()).unwrap_or("localhost")
}

/// Unlike libpq, this never lets a server on another machine go unverified unless TLS is turned off outright.
fn security(mode: Option<&str>, place: &str, has_authorities: bool) -> Result<Security> {
    let is_local = place == "localhost" || place.parse().is_ok_and(|it: IpAddr| it.is_loopback());
    Ok(match mode.unwrap_or("prefer") {
        "disable" => Security::None,
        "allow" | "prefer" | "require" | "verify-ca" | "verify-full" if place.starts_with('/') => {
            Security::None
        }
        "allow" | "prefer" if is_local => Security::IfDemanded,
        "verify-ca" if has_authorities => Security::Authority,
        "allow" | "prefer" | "require" | "verify-ca" | "verify-full" => Security::Full,
        _ => return Err(wrong_value("sslmode")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> Result<Address> {
        Address::parse_with(url, |name| Some(variables.iter().find(|it| it.0 == name)?.1.into()))
    }

    #[test]
    fn only_this_machine_or_an_outright_wish_goes_unverified() {
        use Security::{Authority, Full, IfDemanded};
        for (url, expected) in [
            ("postgresql://a@db.example/c", &[Full][..]),
            ("postgresql://a@db.example/c?sslmode=prefer", &[Full]),
            ("postgresql://a@localhost,db.example/c", &[IfDemanded, Full]),
            ("postgresql://a@localhost/c?hostaddr=192.0.2.1", &[Full]),
            ("postgresql://a:b?c@127.0.0.1/c?sslmode=verify-full", &[Full]),
            ("postgresql://a@[::1]:5433/c", &[IfDemanded]),
            ("postgresql://a@db.example/c?sslmode=verify-ca", &[Full]),
            ("postgresql://a@db.example/c?sslmode=verify-ca&sslrootcert=system", &[Full]),
            ("postgresql://a@db.example/c?sslmode=verify-ca&sslrootcert=ca.pem", &[Authority]),
            ("postgres://a@db.example/c?port=1&sslmode=disable", &[Security::None]),
        ] {
            let servers = parse(url, &[]).unwrap().servers;
            assert_eq!(servers.iter().map(|it| it.security).collect::<Vec<_>>(), expected, "{url}");
        }
    }

    #[test]
    fn a_setting_beats_the_rest_of_the_url_which_beats_a_variable() {
        let variables =
            [("PGUSER", "v"), ("PGPORT", "9"), ("PGDATABASE", "vd"), ("PGPASSWORD", "vp")];
        for (url, expected) in [
            ("postgresql://h", "v:vp@9/vd"),
            ("postgresql://u:p%40/?x@h:1/d", "u:p@/?x@1/d"),
            ("postgresql://u@h:1/d?port=2&user=a@b", "a@b:vp@2/d"),
            ("postgresql://u@h:1,[::1]/d", "u:vp@1/d u:vp@5432/d"),
            ("postgresql://u@h,i/d?", "u:vp@9/d u:vp@9/d"),
        ] {
            let login = |Server { config, .. }: &Server| {
                let password = String::from_utf8_lossy(config.get_password().unwrap());
                let (user, database) = (config.get_user().unwrap(), config.get_dbname().unwrap());
                format!("{user}:{password}@{}/{database}", config.get_ports()[0])
            };
            let logins: Vec<_> =
                parse(url, &variables).unwrap().servers.iter().map(login).collect();
            assert_eq!(logins.join(" "), expected, "{url}");
        }
    }

    #[test]
    fn a_refusal_names_the_setting_and_never_its_value() {
        for (settings, expected) in [
            ("sslcrl=hunter2", "with the setting sslcrl"),
            ("gssencmode=require", "with the setting gssencmode"),
            ("port=hunter2", "a value for port"),
            ("channel_binding=hunter2", "a value for channel_binding"),
            ("port=1&hunter2=1", "cannot be read"),
        ] {
            let message =
                parse(&format!("postgresql://u@h/d?{settings}"), &[]).err().unwrap().to_string();
            assert!(message.contains(expected) && !message.contains("hunter"), "{message}");
        }
    }
}
