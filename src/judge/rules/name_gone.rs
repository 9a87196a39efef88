//! A name that a sentence states is nowhere in the code any longer, or has given way to another.

use super::{Comparison, version_changed};
use crate::code::keys::{has_name, is_in_name, last_part, parts};
use crate::code::paths::name_of;
use crate::code::{Class, Entry, Purpose, Question, Snapshot, SourceFile, is_program, is_sideline};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::edit::{Edit, Token};
use crate::judge::ground::{Source, line_ground};
use crate::judge::home::{Home, definitions, home_of, lines_with};
use crate::judge::mention::{Kind, Mention};
use crate::judge::old_line::OldLine;
use crate::judge::presence::{Scope, is_in};
use crate::judge::program::is_own;
use crate::judge::search::MAX_LINE_BYTES;
use crate::judge::sign::{Rule, outdated_if};
use crate::judge::versions::{in_manifest, is_manifest};
use crate::prose::Form;

pub const RULE: Rule = Rule("name-gone");

const MANIFESTS_READ: usize = 4;

/// A skill, a package or a module has no line, and goes by the name of its file or folder.
pub fn home(
    judge: &Judge,
    snapshot: Snapshot,
    assertion: &Assertion,
    mention: &Mention,
) -> Option<GroundLine> {
    if mention.kind == Kind::Word && mention.text.len() <= 3
        || mention.text.ends_with('_') && !mention.text.starts_with('_')
    {
        return None;
    } else if mention.kind == Kind::Word && !mention.is_quoted {
        let home = mention.is_proper.then(|| dependency(snapshot, mention))??;
        // A manual names the tools that its readers use, too.
        let is_loose = !assertion.is_for_contributors() || is_fetched(judge, assertion, mention);
        return Some(GroundLine { is_loose, ..home });
    }
    let line = line_home(judge, snapshot, assertion, mention);
    let is_symbol = line.as_ref().is_some_and(|line| {
        let is_named = |symbol: &str| last_part(symbol) == last_part(&mention.text);
        !line.is_loose && is_program(&line.path) && line.symbol.as_deref().is_some_and(is_named)
    });
    // A listing has names of its own, which a string or a folder may have by chance.
    let is_listing = assertion.sentence.form == Form::Listing;
    if is_symbol || is_listing && as_module(&mention.text).is_none() {
        return line.filter(|it| is_symbol && !(is_listing && is_sideline(&it.path)));
    }
    let homes = [place_home(snapshot, assertion, mention), line.filter(|_| !is_listing)];
    homes.into_iter().flatten().min_by_key(|home| home.is_loose)
}

fn line_home(
    judge: &Judge,
    snapshot: Snapshot,
    assertion: &Assertion,
    mention: &Mention,
) -> Option<GroundLine> {
    let name = mention.text.as_str();
    let Home { file, line, is_definition } = home_of(snapshot, name)?;
    let is_symbol = || !definitions(&file, name).is_empty();
    // In any string, `SQLite` is the product, and a plain word is just that.
    let is_fit =
        if mention.kind == Kind::Word { is_definition } else { !mention.is_proper || is_symbol() };
    if !is_fit || file.line(line).len() > MAX_LINE_BYTES {
        return None;
    }
    // What a command is given is the example's own choice, unless it looks like a setting.
    let is_sample = name.contains(|c: char| "-/".contains(c) || c.is_ascii_digit())
        || name.starts_with(char::is_uppercase) && !name.contains('_') && !is_symbol()
        || assertion.sentence.text.contains(&format!("${name}"));
    let is_for_another = |it: &Mention| {
        it.bytes == mention.bytes
            && matches!(&it.kind, Kind::Argument(argument) if argument.is_flag() && !argument.is_for_script() && !is_own(judge, &argument.program))
    };
    // A manual goes on telling of a setting whose code has moved out, to a library or a plugin.
    let may_have_moved_out = || {
        !assertion.is_for_contributors()
            && judge.tracker.tree.file(&file.path).is_none()
            && !is_symbol()
    };
    let is_loose = !is_definition
        || may_have_moved_out()
        || is_sample && assertion.is_operand(mention)
        || assertion.mentions.iter().any(is_for_another)
        || !is_program(&file.path)
            && name.contains(char::is_lowercase)
            && assertion.code_around(mention).is_none();
    Some(GroundLine { is_loose, ..line_ground(&Source::new(snapshot, file)?, line, None) })
}

fn place_home(snapshot: Snapshot, assertion: &Assertion, mention: &Mention) -> Option<GroundLine> {
    let place = |path: &str| super::path_gone::home(snapshot, assertion, path, false);
    let place = place(&mention.text).or_else(|| place(&as_module(&mention.text)?))?;
    // An address may be of another repository, or of one commit.
    let is_current = |address: &str| {
        let branch =
            address.split_once(&format!("/{}", place.path)).map(|(start, _)| name_of(start));
        branch.is_some_and(|branch| !branch.contains(|c: char| c.is_ascii_digit()))
    };
    let is_elsewhere = assertion.address_of(mention).is_some_and(|it| !is_current(it));
    // An example is named after what it shows.
    let is_example = mention.kind == Kind::Word && is_sideline(&place.path);
    let is_loose = place.is_loose
        || is_elsewhere
        || is_example
        || !mention.is_quoted
            && assertion.sentence.form != Form::Listing
            && assertion.code_around(mention).is_some();
    Some(GroundLine { is_loose, ..place })
}

/// Whether it is a name with a version in it, as a model or an image has. Those live on outside.
pub fn is_release(name: &str) -> bool {
    name.split(['-', ':']).skip(1).any(|part| part.contains(|c: char| c.is_ascii_digit()))
        && !name.starts_with('-')
}

/// The path of a dotted name, as `shop/cart` is of `shop.cart`.
pub fn as_module(name: &str) -> Option<String> {
    let path = name.replace("::", "/").replace('.', "/");
    (path != name && !name.contains('/') && !path.starts_with('/')).then_some(path)
}

/// The line of a manifest that depends on a library or a tool of this name.
fn dependency(snapshot: Snapshot, mention: &Mention) -> Option<GroundLine> {
    let name = mention.text.to_lowercase();
    let mut manifests = snapshot.evidence().holding(&mention.clue());
    manifests.retain(|file| is_manifest(&file.path) && !file.is_sideline);
    manifests.sort_by_key(|file| (file.path.len(), file.path.clone()));
    manifests.iter().take(MANIFESTS_READ).find_map(|file| {
        let file = snapshot.file(&file.path)?;
        let versions = in_manifest(&file);
        let is_it = |tool: &str| tool.rsplit('/').next() == Some(&name);
        let line = versions.iter().find(|version| is_it(&version.tool))?.line;
        Some(line_ground(&Source::new(snapshot, file)?, line, None))
    })
}

/// Whether a manual has a name such as `parsel.Selector`, from a library that the project has come
/// to depend on since, and the ground's file has gone or now uses that library.
fn may_be_in_library(judge: &Judge, assertion: &Assertion, ground: &GroundLine) -> bool {
    let tree = &judge.tracker.tree;
    let is_manual = !assertion.is_for_contributors();
    let manual = assertion.document.as_ref().filter(|_| is_manual).and_then(|path| tree.file(path));
    let Some((manual, then)) = manual.zip(ground.commit.as_ref()) else { return false };
    let has_member_of = |module: &str| {
        manual.text.match_indices(module).any(|(at, _)| {
            let (before, after) = (&manual.text[..at], &manual.text[at + module.len()..]);
            let member = after.strip_prefix('.').or(after.strip_prefix("::"));
            !before.ends_with(|c: char| is_in_name(c) || "/.-@".contains(c))
                && member.is_some_and(|it| it.starts_with(char::is_alphabetic))
        })
    };
    let is_new = |manifest: &str, library: &str| {
        let old = tree.look_at(then, manifest);
        old.file().is_none_or(|old| in_manifest(old).iter().all(|it| it.tool != library))
    };
    let file = tree.file(&ground.path);
    version_changed::declared(judge).iter().any(|(manifest, library)| {
        let module = library.tool.replace('-', "_");
        has_member_of(&module)
            && file.as_ref().is_none_or(|file| has_name(&file.text, &module))
            && is_new(manifest, &library.tool)
    })
}

/// Whether a sentence's document runs a tool in a way that needs no manifest.
fn is_fetched(judge: &Judge, assertion: &Assertion, tool: &Mention) -> bool {
    let document = assertion.document.as_ref().and_then(|path| judge.tracker.tree.file(path));
    let runs_it = |runner: &&str| {
        let command = format!("{runner} {}", tool.text.to_lowercase());
        document.as_ref().is_some_and(|file| file.text.contains(&command))
    };
    ["npx", "bunx", "uvx", "dlx"].iter().any(runs_it)
}

/// `now` is what has become of the line, or None if it has gone.
pub fn check(judge: &Judge, old: &OldLine, now: Option<&Comparison>) -> Option<Sign> {
    let (ground, assertion) = (old.ground, old.assertion);
    if let Some(sign) = member_gone(judge, old).filter(|_| ground.is_home) {
        return Some(sign);
    }
    let edit = now.map(|now| now.edit.as_ref().ok_or(())).transpose().ok()?;
    let own = if ground.is_home { assertion.stated_by(ground) } else { old.had };
    let lost = own & edit.map_or(own, |edit| edit.lost);
    // Another `open` may live on, where every `pool.open` has become a `pool.connect`.
    let respelt = |mention: &Mention| {
        let ([removed], [added]) = (&edit?.removed[..], &edit?.added[..]) else { return None };
        let is_member = mention.text.ends_with(&format!(".{}", removed.text));
        let is_renamed = is_alike(removed.text, added.text) && is_new(judge, added.text, ground);
        (is_member && is_renamed && !is_present(judge, mention)).then_some(removed.text)
    };
    let gone = |it| Some((it, vanished(judge, it, old).or_else(|| respelt(it))?));
    let (mention, name) = assertion.each(lost).find_map(gone)?;
    // What is only used here can give way to anything.
    let is_its_name =
        |new: &&str| is_new(judge, new, ground) && (!ground.is_loose || is_alike(name, new));
    let sign = match edit.and_then(|edit| new_name(edit, name)).filter(is_its_name) {
        Some(new) => RULE
            .sign(SignKind::Renamed, Outlook::Outdated, format!("{name} is now called {new}"))
            .now(new),
        None => RULE.sign(
            SignKind::NameGone,
            outdated_if(!may_be_in_library(judge, assertion, ground)),
            format!("{name} is no longer anywhere in the code"),
        ),
    };
    let sign = match now.zip(edit) {
        Some((now, edit)) => sign.at(&now.file.path, edit.line),
        None => sign.at(&ground.path, (ground.line as usize).checked_sub(1)),
    };
    Some(sign.was(name).against(assertion, Some(mention)))
}

/// `Pool.close` has gone when `Pool` no longer has it, though another type has a `close` of its own.
fn member_gone(judge: &Judge, old: &OldLine) -> Option<Sign> {
    let (ground, tracker) = (old.ground, &judge.tracker);
    let mention = old.assertion.each(old.assertion.stated_by(ground)).next()?;
    let (text, member) = (mention.text.as_str(), last_part(&mention.text));
    // In a cited file, a member goes by its own name.
    let whole = ground.symbol.as_deref().filter(|_| ground.citation.is_some()).unwrap_or(text);
    let owner = last_part(whole.strip_suffix(member)?.trim_end_matches(['.', ':']));
    let file =
        tracker.tree.file(&ground.path).filter(|file| file.syntax().purpose == Purpose::Code)?;
    if !ground.symbol.as_ref()?.ends_with(&format!("{owner}.{member}"))
        || definitions(&file, owner).is_empty()
    {
        return None;
    }
    // A type inherits from, embeds or delegates to only what its own file names.
    let provides_it = |other: &SourceFile| {
        definitions(other, member).iter().any(|symbol| {
            let other_owner = symbol.name.rsplit('.').nth(1);
            other_owner.is_some_and(|it| it == owner || has_name(&file.text, it))
        })
    };
    let is_bound = |line: usize| file.bindings_on(line).iter().any(|binding| binding.key == member);
    let is_there = provides_it(&file)
        || lines_with(&file, member).into_iter().any(is_bound)
        || text != member && judge.is_anywhere(&Mention::name(text), Scope::NARROWEST)
        || !judge.is_anywhere(&Mention::name(member), Scope::from(&ground.path, true))
        || tracker.find_file(Mention::name(member).clue(), provides_it).unwrap_or(true);
    (!is_there).then(|| {
        let sign = RULE.sign(
            SignKind::NameGone,
            Outlook::Outdated,
            format!("{owner} no longer has {member}"),
        );
        sign.at(&ground.path, None).was(text).against(old.assertion, Some(mention))
    })
}

/// Whether a ground's file lacked a name. One that it had already is another thing's.
fn is_new(judge: &Judge, name: &str, ground: &GroundLine) -> bool {
    let old = ground.commit.as_ref().map(|commit| judge.tracker.tree.look_at(commit, &ground.path));
    old.as_ref().and_then(Entry::file).is_none_or(|old| !is_in(old, &Mention::name(name)))
}

/// The name that the old line had for a mention, if no code has it any longer.
fn vanished<'m>(judge: &Judge, mention: &'m Mention, old: &OldLine) -> Option<&'m str> {
    let (text, fragment) = (mention.text.as_str(), &old.fragment);
    let is_data = fragment.syntax().purpose != Purpose::Code;
    let mut tokens = fragment.tokens(&(1..2)).iter().map(|it| (it.class, fragment.spelling(it)));
    // A plain word names something only if the code had it as a whole name.
    let is_whole = |(class, word): (Class, &str)| {
        class == Class::Code && word.eq_ignore_ascii_case(text)
            || is_data && has_name(word, &text.to_lowercase())
    };
    let name = match mention.kind {
        Kind::Word if old.ground.is_home => text,
        Kind::Word if !may_be_name(mention, old.ground.citation.is_some(), &old.ground.path) => {
            return None;
        }
        Kind::Word => tokens.any(is_whole).then_some(text)?,
        Kind::Name
            if is_data && has_name(&old.ground.text, text)
                || tokens.any(|(class, word)| class == Class::String && word.contains(text)) =>
        {
            text
        }
        // Code can reach `a.b` in many ways.
        Kind::Name => last_part(text),
        _ => return None,
    };
    let wanted = if mention.kind == Kind::Word && !(old.ground.is_home && mention.is_quoted) {
        Mention::word(name)
    } else {
        Mention::name(name)
    };
    let ground = old.ground;
    let is_defined_here = ground.symbol.as_deref().is_some_and(|it| last_part(it) == name);
    // `PATH` is everybody's.
    let is_distinct = name.contains(|c: char| c.is_lowercase() || c == '_');
    let is_symbol = ground.is_home && is_defined_here && !is_data && is_distinct;
    if (mention.is_proper || !is_distinct)
        && judge.is_anywhere(&Mention::word(text), Scope::from("", false))
    {
        return None;
    }
    if is_symbol && name != text && name.starts_with(char::is_uppercase) {
        let is_hidden = judge.tracker.hiding_place(name, &ground.path).is_some();
        return (!is_hidden && !has_type(judge, text)).then_some(text);
    }
    // The name is usually still in its own file, which saves searching the others.
    let scope = Scope::from(&ground.path, is_symbol);
    let is_there =
        judge.tracker.tree.file(&ground.path).is_some_and(|file| scope.has(&file, &wanted))
            || judge.is_anywhere(&wanted, scope)
            || name != last_part(name) && is_exported(judge, name)
            || judge.tracker.hiding_place(name, &ground.path).is_some();
    (!is_there).then_some(name)
}

/// Whether this rule can have nothing against a mention, wherever its home was.
pub fn is_present(judge: &Judge, mention: &Mention) -> bool {
    if mention.is_quoted || mention.kind == Kind::Name {
        judge.is_anywhere(&Mention::name(&mention.text), Scope::NARROWEST)
    } else {
        !mention.is_proper || judge.is_anywhere(mention, Scope::from("", false))
    }
}

/// Whether a word of the sentence may name something on a line of this file. Any word leaves a
/// repository now and then, so it must be marked as code, be on a cited line, or be a dependency.
pub fn may_be_name(word: &Mention, is_cited: bool, path: &str) -> bool {
    word.is_quoted || is_cited || is_manifest(path)
}

/// Whether a type such as `Git::Base` is still defined or used. Another `Base` is another type.
fn has_type(judge: &Judge, name: &str) -> bool {
    let defines_it = |file: &SourceFile| !definitions(file, name).is_empty();
    judge.is_anywhere(&Mention::name(name), Scope::NARROWEST)
        || judge
            .tracker
            .find_file(Mention::name(last_part(name)).clue(), defines_it)
            .unwrap_or(true)
}

/// Whether a name such as `shop.Cart` is a package that is still there, and a type that is too.
fn is_exported(judge: &Judge, name: &str) -> bool {
    let Some((package, own)) = name.rsplit_once('.') else { return false };
    own.starts_with(char::is_uppercase)
        && !judge.tracker.ask(Question::EndingIn(package.replace('.', "/"))).found.is_empty()
        && has_type(judge, own)
}

/// What stands where `old` did, if one name has simply given way to another.
fn new_name<'e>(edit: &'e Edit, old: &str) -> Option<&'e str> {
    let names = |tokens: &'e [Token]| -> Vec<&'e str> {
        tokens.iter().filter(|it| it.is_name() || it.is_literal()).map(Token::bare).collect()
    };
    let (removed, added) = (names(&edit.removed), names(&edit.added));
    let position =
        removed.iter().position(|name| has_name(old, name) || name.eq_ignore_ascii_case(old))?;
    let in_its_place =
        added.get(position).filter(|_| removed.len() == added.len() && removed.len() <= 2);
    // A constant that gives way to a call has not been renamed.
    let is_constant = |name: &str| !name.contains(char::is_lowercase);
    let new = in_its_place.or_else(|| added.iter().find(|new| is_alike(old, new)));
    new.copied().filter(|new| is_constant(new) == is_constant(old))
}

/// Whether two names have most of their words in common.
pub fn is_alike(old: &str, new: &str) -> bool {
    let words = |name| str::split(name, '-').flat_map(parts);
    let shared = words(new).filter(|it| words(old).any(|own| own.eq_ignore_ascii_case(it))).count();
    old.eq_ignore_ascii_case(new)
        || 2 * shared >= words(old).count().max(words(new).count()) && words(new).nth(1).is_some()
}
