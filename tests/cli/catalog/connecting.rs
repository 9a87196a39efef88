//! PostgreSQL as companies run it: behind a pooler, with few rights, and with each way to log in.

use std::net::TcpListener;

use serde_json::json;

use super::{QUESTION, land, prepared, publish, repository};
use crate::docs::blocks;
use crate::postgres::{Postgres, rows_at};
use crate::sandbox::{Run, Sandbox};

/// Connects, and does little else.
fn init(user: &Sandbox, url: &str) -> Run {
    user.with("ENGMEM_CATALOG", url).run(&["catalog", "init"])
}

#[test]
fn nothing_is_left_on_a_poolers_connection_and_searches_can_share_it() {
    let Some(server) = Postgres::start() else { return };
    let Some(pooler) = server.pooler(1) else { return };
    let repo = repository(&server, "shop").with("ENGMEM_CATALOG", &pooler.url);
    let id = repo.store("Idle sockets are reaped.", &[]);
    land(&repo);
    let state = "SELECT pg_backend_pid(), current_setting('search_path'), current_setting('statement_timeout'),
                        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'), (SELECT count(*) FROM pg_prepared_statements)";
    let before = rows_at(&pooler.url, state);
    repo.ok(&["catalog", "init"]);
    assert_eq!(publish(&repo), [1, 0, 0, 0]);
    let user = Sandbox::plain().with("ENGMEM_CATALOG", &pooler.url);
    user.ok(&["show", &id, "--catalog"]);
    assert_eq!(rows_at(&pooler.url, state), before);

    let pooler = server.pooler(3).unwrap();
    let user = user.with("ENGMEM_CATALOG", &pooler.url);
    let start = |_| user.command(&["find", "idle sockets", "--catalog", "--json"]).spawn().unwrap();
    for search in (0..16).map(start).collect::<Vec<_>>() {
        let found = Run::of(search.wait_with_output().unwrap()).exits(0).json();
        assert_eq!(found["results"][0]["id"], id, "{found}");
    }
}

#[test]
fn the_owner_of_a_ready_made_schema_prepares_it_with_pgvector_in_another() {
    let Some(server) = Postgres::start() else { return };
    server.rows(
        r#"CREATE SCHEMA "Their extensions"; CREATE EXTENSION vector SCHEMA "Their extensions";
           CREATE ROLE owner LOGIN PASSWORD 'pw'"#,
    );
    let (repo, owner) = (repository(&server, "shop"), server.url("owner:pw"));
    init(&repo, &owner).exits(3).says(r#"GRANT USAGE ON SCHEMA "Their extensions""#);
    server.rows(r#"GRANT USAGE ON SCHEMA "Their extensions" TO owner"#);
    init(&repo, &owner).exits(3).says("a role that may create it");
    server.rows("CREATE SCHEMA engmem AUTHORIZATION owner");
    init(&repo, &owner).exits(0);

    server.rows(&blocks("docs/catalog.md", "sql")[0].replace("…", "pw"));
    let id = repo.store("Idle sockets are reaped.", &[]);
    land(&repo);
    publish(&repo.with("ENGMEM_CATALOG", server.url("shop_ci:pw")));
    let staff = Sandbox::with_model().with("ENGMEM_CATALOG", server.url("staff:pw"));
    let found = staff.json(&["find", QUESTION, "--catalog"]);
    assert_eq!((&found["results"][0]["id"], &found["warnings"]), (&json!(id), &json!([])));
}

#[test]
fn it_logs_in_wherever_psql_does() {
    let Some((server, user)) = prepared() else { return };
    server.rows(
        "CREATE ROLE plain LOGIN SUPERUSER PASSWORD 'a:b'; CREATE ROLE over_tls LOGIN SUPERUSER PASSWORD 'pw';
         CREATE ROLE by_certificate LOGIN SUPERUSER",
    );
    server.openssl("req -subj /CN=by_certificate -keyout user.key -out user.csr NEW_KEY");
    server
        .openssl("x509 -req -in user.csr -CA data/server.crt -CAkey data/server.key -out user.crt");
    let path = |name: &str| server.file(name).display().to_string();
    let (port, authority) = (server.port, path("data/server.crt"));
    let both_connect = |user: &Sandbox, url: &str| {
        let psql =
            user.program(server.psql().to_str().unwrap()).args(["-wc", "SELECT", url]).output();
        Run::of(psql.unwrap()).exits(0);
        init(user, url).exits(0);
    };
    let (admin, by_certificate) = (server.url("admin"), server.url("by_certificate"));
    for url in [
        format!("postgresql://admin@127.0.0.1/postgres?port={port}"),
        format!("postgresql:///postgres?host={}&port={port}&user=admin&sslmode=require", path("")),
        format!("postgresql://admin@127.0.0.1:1,127.0.0.1:{port}/postgres?connect_timeout=0"),
        format!("{admin}?sslmode=verify-full&sslrootcert={authority}"),
        format!("{admin}?sslmode=verify-full&sslrootcert={authority}&sslnegotiation=direct"),
        format!(
            "postgresql://admin@localhost:{port}/postgres?sslmode=verify-ca&sslrootcert={authority}"
        ),
        format!("{admin}?gssencmode=disable&client_encoding=UTF8&options=-c%20work_mem%3D8MB"),
        format!(
            "{}?channel_binding=require&sslmode=require&sslrootcert={authority}",
            server.url("over_tls:pw")
        ),
        format!("{}?channel_binding=require", server.url("plain:a%3Ab")),
        server.url("over_tls:pw"),
        format!("{by_certificate}?sslcert={}&sslkey={}", path("user.crt"), path("user.key")),
    ] {
        both_connect(&user, &url);
    }
    init(&user, &server.url("plain")).exits(3).says("~/.pgpass");
    init(&user, &by_certificate).exits(3).says("sslcert=FILE");
    init(&user, &server.url("over_tls:wrong")).exits(3).says("password authentication failed");

    user.write(
        "../.pgpass",
        format!("127.0.0.1:{port}:*:admin:no\n127.0.0.1:*:postgres:plain:a\\:b\n"),
    );
    user.write(
        "../.pg_service.conf",
        format!("[company]\nhost=127.0.0.1\nport={port}\nuser=plain\n"),
    );
    let copy = format!(
        "mkdir ~/.postgresql; cd {}; cp data/server.crt ~/.postgresql/root.crt
         for ending in crt key; do cp user.$ending ~/.postgresql/postgresql.$ending; done; chmod 600 ~/.pgpass",
        path("")
    );
    user.shell(&copy).exits(0);
    both_connect(
        &user.with("PGUSER", "plain").with("PGPORT", port),
        "postgresql://127.0.0.1/postgres",
    );
    both_connect(&user, "postgresql:///postgres?service=company");
    both_connect(&user, &format!("{by_certificate}?sslmode=verify-full"));
}

#[test]
fn a_server_that_cannot_be_trusted_is_refused_with_the_reason() {
    let Some((server, user)) = prepared() else { return };
    let verified = |host: &str, authority: &str| {
        let file = server.file(authority);
        let url = server.url("admin").replace("127.0.0.1", host);
        init(&user, &format!("{url}?sslmode=verify-full&sslrootcert={}", file.display()))
    };
    server.openssl("req -x509 -subj /CN=127.0.0.1 -keyout other.key -out other.crt NEW_KEY");
    init(&user, &format!("{}?sslmode=require", server.url("admin")))
        .exits(3)
        .says("even with sslmode=require");
    verified("127.0.0.1", "other.crt").exits(3).says("invalid peer certificate");
    verified("localhost", "data/server.crt").exits(3).says("sslmode=verify-ca accepts any name");
    verified("127.0.0.1", "other.key").exits(2).says("holds no certificate");

    // An authority has issued the server's, whose other names then count in place of its subject.
    server.openssl(
        "req -subj /CN=127.0.0.1 -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE \
         -x509 -CA other.crt -CAkey other.key -keyout data/server.key -out data/server.crt NEW_KEY",
    );
    assert!(server.run("pg_ctl", "restart -D data -l log"));
    verified("localhost", "other.crt").exits(0);
    verified("127.0.0.1", "other.crt").exits(3).says("not valid for name");

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgresql://a@{}/b?connect_timeout=1", silent.local_addr().unwrap());
    init(&user, &url).exits(3).says("did not answer within 1 s");
}
