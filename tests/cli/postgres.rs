//! A real PostgreSQL with pgvector, on a free loopback port and in a scratch folder.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use ::postgres::{Client, NoTls, SimpleQueryMessage};
use tempfile::TempDir;

use crate::node::skip;

const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
    programs: PathBuf,
    is_root: bool,
    pub port: u16,
}

impl Postgres {
    /// None if the test had to be skipped. `admin` needs no password, and every other role does.
    pub fn start() -> Option<Self> {
        let has_pgvector = |programs: &PathBuf| {
            let shared = Command::new(programs.join("pg_config")).arg("--sharedir").output();
            let shared = shared.map(|it| String::from_utf8(it.stdout).unwrap());
            shared
                .is_ok_and(|it| PathBuf::from(it.trim()).join("extension/vector.control").exists())
        };
        let path = env::var_os("PATH").unwrap();
        let mut folders = env::split_paths(&path).filter(|folder| folder.join("pg_ctl").exists());
        let Some(programs) = folders.find(has_pgvector) else {
            skip("a test of the catalog", "PostgreSQL with pgvector is not on the PATH");
            return None;
        };
        let folder = TempDir::new().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        if is_root {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut server = Self { folder, programs, is_root, port: 0 };
        assert!(server.run("initdb", "-D data -U admin -A trust -E UTF8 --no-sync"));
        let rules = "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n";
        fs::write(server.file("data/pg_hba.conf"), rules).unwrap();
        let certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
            -addext basicConstraints=CA:FALSE -keyout data/server.key -out data/server.crt";
        assert!(server.run("openssl", certificate));
        // Another test may take the port between its choice and its use.
        let has_started = (0..5).any(|_| {
            server.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let settings = format!(
                "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off\nssl = on\n",
                server.port
            );
            fs::write(server.file("data/postgresql.auto.conf"), settings).unwrap();
            server.run("pg_ctl", "start -D data -l log")
        });
        assert!(has_started, "{:?}", fs::read_to_string(server.file("log")));
        Some(server)
    }

    /// PostgreSQL refuses to run as root.
    #[allow(clippy::print_stderr, reason = "the harness shows it if the test fails")]
    fn run(&self, program: &str, args: &str) -> bool {
        let program =
            Some(self.programs.join(program)).filter(|it| it.exists()).unwrap_or(program.into());
        let mut command = Command::new(if self.is_root { "setpriv" } else { "env" });
        if self.is_root {
            command.args([
                &format!("--reuid={NOBODY}"),
                &format!("--regid={NOBODY}"),
                "--clear-groups",
            ]);
        }
        let output = command
            .arg(program)
            .args(args.split_whitespace())
            .current_dir(&self.folder)
            .output()
            .unwrap();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        output.status.success()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `login` is a role, and after a colon its password.
    pub fn url(&self, login: &str) -> String {
        format!("postgresql://{login}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn connect(&self, login: &str) -> Client {
        Client::connect(&self.url(login), NoTls).unwrap()
    }

    /// Each row, with `|` between its values.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let row = |message: &SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => Some(
                (0..row.len()).map(|at| row.get(at).unwrap_or("")).collect::<Vec<_>>().join("|"),
            ),
            _ => None,
        };
        self.connect("admin").simple_query(sql).unwrap().iter().filter_map(row).collect()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.run("pg_ctl", "stop -D data -m immediate");
    }
}
