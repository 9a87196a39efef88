//! What only a document can have: its readers, and words that were not true when they were written.

use crate::sandbox::Sandbox;

fn signs(repo: &Sandbox) -> Vec<String> {
    let checked = repo.run(&["check", "--doubtful", "--json"]).json();
    let signs = checked["claims"].as_array().unwrap().iter().map(|claim| &claim["signs"][0]);
    signs.map(|it| format!("{} {}", it["outlook"], it["text"]).replace('"', "")).collect()
}

#[test]
fn a_slip_is_told_from_a_file_that_the_reader_is_to_make() {
    let repo = Sandbox::new();
    repo.write("scripts/generate-filters.yaml", "a: 1\n");
    repo.write("docs/themes.md", "Themes.\n");
    repo.write("docs/step-1.md", "First.\n");
    repo.write(
        "docs/guides/start.md",
        "Edit `scripts/generate-filters.yml`.\n\nSee [themes](./themes.md).\n\n\
        See [them](docs/themes.md).\n\nWrite `docs/step-2.md`, `src/app.py` and [a page](page.md).\n",
    );
    repo.commit();
    assert_eq!(
        signs(&repo),
        [
            "doubtful there is no scripts/generate-filters.yml, but there is scripts/generate-filters.yaml",
            "doubtful there is no docs/guides/themes.md, but there is docs/themes.md",
            "doubtful there is no docs/guides/docs/themes.md, but there is docs/themes.md",
        ]
    );
}

#[test]
fn words_count_that_were_written_just_before_their_code_or_just_after_it_had_gone() {
    let repo = Sandbox::new();
    let ahead = "Seed with `tools/seed_db.sh`.\n\n";
    repo.write("pool.py", "def reap_idle():\n    pass\n\n\ndef drain_all():\n    pass\n");
    repo.write("AGENTS.md", ahead);
    repo.commit();
    repo.write("tools/seed_db.sh", "true\n");
    repo.write("AGENTS.md", format!("{ahead}Be brief.\n"));
    repo.commit();
    repo.git(&["rm", "-rq", "tools", "pool.py"]);
    repo.commit();
    let late = "- `reap_idle` frees sockets.\n- Nobody misses `drain_all`.\n";
    repo.write("AGENTS.md", format!("{ahead}{late}"));
    repo.commit();
    assert_eq!(
        signs(&repo),
        [
            "outdated tools/seed_db.sh was deleted",
            "outdated reap_idle is no longer anywhere in the code",
            "doubtful drain_all is no longer anywhere in the code",
        ]
    );
}

#[test]
fn a_manual_may_mean_its_readers_files_and_settings_that_have_moved_out() {
    let repo = Sandbox::new();
    let words = "Edit `setup.py`.\n\nSet `SHOP_TOKEN`.\n";
    repo.write("setup.py", "token = os.environ[\"SHOP_TOKEN\"]\n");
    repo.write("AGENTS.md", words);
    repo.write("docs/usage.md", words);
    repo.commit();
    repo.git(&["rm", "-q", "setup.py"]);
    repo.commit();
    let outlooks = signs(&repo).into_iter().map(|sign| sign[..8].to_owned());
    assert_eq!(outlooks.collect::<Vec<_>>(), ["outdated", "outdated", "doubtful", "doubtful"]);
}

#[test]
fn a_manual_may_mean_code_that_has_moved_into_a_library_that_it_tells_of() {
    let outlook_after = |more_words: &str| {
        let repo = Sandbox::new();
        let words = "Call `add_total` for each row.\n\nRows are `attrs.define` classes.\n\n";
        repo.write("pyproject.toml", "dependencies = [\n  \"attrs>=22.1\",\n]\n");
        repo.write("shop/sums.py", "def add_total(row):\n    pass\n");
        repo.write("docs/usage.md", words);
        repo.commit();
        repo.git(&["rm", "-q", "shop/sums.py"]);
        repo.write(
            "pyproject.toml",
            "dependencies = [\n  \"attrs>=22.1\",\n  \"row-sums>=1.0\",\n]\n",
        );
        repo.write("docs/usage.md", format!("{words}{more_words}\n"));
        repo.commit();
        signs(&repo).concat().replace(" add_total is no longer anywhere in the code", "")
    };
    assert_eq!(outlook_after("See `row_sums.Sheet`."), "doubtful");
    assert_eq!(outlook_after("We thank row_sums."), "outdated");
}

#[test]
fn a_folder_that_git_has_emptied_is_gone() {
    let repo = Sandbox::new();
    repo.write(".gitignore", "*.pyc\n");
    repo.write("src/web/home.py", "PAGE = 1\n");
    repo.write("AGENTS.md", "Pages are in `src/web/`.\n");
    repo.commit();
    repo.write("src/web/cache/home.pyc", "");
    repo.git(&["rm", "-q", "src/web/home.py"]);
    repo.commit();
    assert_eq!(signs(&repo), ["outdated src/web was deleted"]);
}
