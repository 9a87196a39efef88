//! The catalog's address, and connecting to it. No message here quotes the address, which may hold a password.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{env, thread};

use percent_encoding::percent_decode_str;
use postgres::config::{Host, SslMode};
use postgres::{Client, Config, NoTls};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::domain::error::{Error, ErrorKind, Result};

const TIME_TO_CONNECT: Duration = Duration::from_secs(4);

/// After this long, a connection to a host that has vanished is given up.
const TIME_TO_ACKNOWLEDGE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Address {
    config: Config,
    /// The file of the authorities to trust, in place of the system's.
    authorities: Option<PathBuf>,
}

fn malformed() -> Error {
    Error::invalid("the catalog's address cannot be read").with_hint(
        "give a postgresql:// URL with a user, a host and a database; percent-encode an @ in the password",
    )
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

impl Address {
    /// TLS is verified whatever the mode, and only `sslmode=disable` or a server on this machine goes without.
    pub fn parse(url: &str) -> Result<Self> {
        let is_url = url.starts_with("postgresql://") || url.starts_with("postgres://");
        if !is_url || url.matches('@').count() > 1 {
            return Err(malformed());
        }
        let (login, place) = url.split_at(url.find('@').unwrap_or(0));
        let (place, settings) = place.split_once('?').unwrap_or((place, ""));
        // The client library does not know these two as libpq has them.
        let mut settings: Vec<_> = settings.split('&').filter(|it| !it.is_empty()).collect();
        let mut take = |key: &str, variable: &str| {
            let given = settings.extract_if(.., |it| it.starts_with(key)).last();
            let given =
                given.map(|it| percent_decode_str(&it[key.len()..]).decode_utf8_lossy().into());
            given.or_else(|| env::var(variable).ok()).filter(|it: &String| !it.is_empty())
        };
        let (mode, authorities) =
            (take("sslmode=", "PGSSLMODE"), take("sslrootcert=", "PGSSLROOTCERT"));
        let mut config: Config =
            format!("{login}{place}?{}", settings.join("&")).parse().map_err(|_| malformed())?;
        // The server's refusals quote the user, who would then be the password too.
        if config.get_user().is_some_and(|user| user.contains(':')) {
            return Err(malformed());
        }
        let is_local = config.get_hosts().iter().all(is_local)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(match mode.as_deref() {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if is_local => SslMode::Disable,
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
                SslMode::Require
            }
            Some(_) => return Err(malformed()),
        });
        if let (None, Ok(password)) = (config.get_password(), env::var("PGPASSWORD")) {
            config.password(password);
        }
        config.application_name("engmem").tcp_user_timeout(TIME_TO_ACKNOWLEDGE);
        config.keepalives_idle(TIME_TO_ACKNOWLEDGE).connect_timeout(TIME_TO_CONNECT);
        Ok(Self { config, authorities: authorities.filter(|it| it != "system").map(PathBuf::from) })
    }

    pub(super) fn connect(self) -> Result<Client> {
        within(TIME_TO_CONNECT, move || match self.config.get_ssl_mode() {
            SslMode::Disable => Ok(self.config.connect(NoTls)?),
            _ => Ok(self.config.connect(MakeRustlsConnect::new(self.tls()?))?),
        })
    }

    #[allow(deprecated, reason = "ring builds with a C compiler alone")]
    fn tls(&self) -> Result<ClientConfig> {
        let failed = |cause: rustls::Error| {
            Error::new(ErrorKind::Io, format!("cannot set TLS up: {cause}"))
                .with_hint("name a file of certificates with sslrootcert=FILE in the address")
        };
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider);
        let builder = builder.with_safe_default_protocol_versions().map_err(failed)?;
        let Some(file) = &self.authorities else {
            return Ok(builder.with_platform_verifier().map_err(failed)?.with_no_client_auth());
        };
        let certificates = CertificateDer::pem_file_iter(file).map_err(|cause| {
            Error::invalid(format!("cannot read {}: {cause}", file.display()))
                .with_hint("give sslrootcert a file of certificates in PEM")
        })?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.flatten());
        Ok(builder.with_root_certificates(roots).with_no_client_auth())
    }
}

/// The client's own limit covers only the opening of a socket, and not a server that then says nothing.
pub(super) fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || drop(sender.send(work())))
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))?;
    receiver.recv_timeout(limit).map_err(|_| {
        let message =
            format!("the server did not answer within {:.0} seconds", limit.as_secs_f64());
        Error::new(ErrorKind::Database, message)
            .with_hint("check the catalog's address and the network")
    })?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_or_an_outright_wish_goes_without_tls() {
        for (url, mode) in [
            ("postgresql://a@db.example/c", SslMode::Require),
            ("postgresql://a@db.example/c?sslmode=prefer", SslMode::Require),
            ("postgresql://a@localhost,db.example/c", SslMode::Require),
            ("postgresql://a@localhost/c?hostaddr=192.0.2.1", SslMode::Require),
            ("postgresql://a:b?c@127.0.0.1/c?sslmode=verify-full", SslMode::Require),
            ("postgresql://a@[::1]:5433/c", SslMode::Disable),
            ("postgres://a@db.example/c?port=1&sslmode=disable", SslMode::Disable),
        ] {
            assert_eq!(Address::parse(url).unwrap().config.get_ssl_mode(), mode, "{url}");
        }
    }
}
