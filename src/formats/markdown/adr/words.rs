//! What decision records call their parts and their statuses, in the languages that they are found in.
//!
//! Each list is split at commas. A word in an alphabet may have an ending of up to two more letters.

use unicode_normalization::UnicodeNormalization;

use crate::domain::vocabulary::{LinkType, Status};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Title,
    Status,
    Date,
    Tags,
    Context,
    Decision,
    Links,
}

const PARTS: [(Part, &str); 7] = [
    (Part::Title, "title,titel,titre,título,titolo,название,заголовок,タイトル,标题,標題,제목"),
    (
        Part::Status,
        "status,state,statut,état,estado,estatus,situação,stato,stav,tila,durum,zustand,статус,\
         состояние,стан,ステータス,状態,状况,状态,狀態,상태,trạng thái,κατάσταση",
    ),
    (
        Part::Date,
        "date,created,date created,creation date,decided,decided on,datum,fecha,data,dato,päivämäärä,\
         tarih,дата,日付,日時,決定日,作成日,日期,날짜,일자,작성일,ngày",
    ),
    (Part::Tags, "tags"),
    (
        Part::Context,
        "context,problem,background,kontext,contexte,contexto,contesto,kontekst,konteksti,bakgrund,\
         bakgrunn,bağlam,контекст,コンテキスト,背景,文脈,上下文,맥락,배경,컨텍스트,bối cảnh",
    ),
    (
        Part::Decision,
        "decision,decisions,decision outcome,outcome,entscheidung,décision,decisión,decisão,decisione,besluit,\
         beslissing,beslut,beslutning,päätös,decyzja,rozhodnutí,karar,решение,рішення,決定,決定事項,\
         決定内容,意思決定,决策,决定,決策,결정,결정 사항,quyết định",
    ),
    (Part::Links, "links,related,relations"),
];

/// What may stand before a part's name without changing it.
const QUALIFIERS: [&str; 5] = ["adr ", "current ", "decision ", "record ", "document "];

const STATUSES: [(Status, &str); 5] = [
    (
        Status::Active,
        "accepted,approved,adopted,active,current,agreed,decided,implemented,done,final,completed,complete,\
         amended,amends,supersedes,partly,partially,ratified,in effect,in use,in force,\
         akzeptiert,angenommen,beschlossen,entschieden,genehmigt,umgesetzt,aktiv,gültig,accepté,\
         approuvé,adopté,validé,décidé,aceptad,aprobad,vigente,implementad,aceit,aprovad,accettat,\
         approvat,geaccepteerd,aanvaard,goedgekeurd,accepterad,godkänd,beslutad,godkjent,godkendt,\
         akseptert,accepteret,vedtatt,hyväksytty,zaakceptowan,przyjęt,přijat,schválen,kabul,onaylandı,\
         принят,утвержден,утверждён,одобрен,прийнят,採用,採択,承認,受理,決定,確定,実装済,有効,\
         已接受,接受,已采纳,采纳,已採納,已批准,已通过,通过,已实施,已决定,승인,채택,수락,확정,chấp nhận",
    ),
    (
        Status::Draft,
        "proposed,proposal,submitted,review,tbd,pending,draft,open,deferred,postponed,wip,rfc,on hold,in review,in progress,\
         in discussion,under review,under discussion,under consideration,work in progress,\
         vorgeschlagen,vorschlag,entwurf,offen,proposé,brouillon,en cours,en attente,propuest,borrador,\
         pendiente,propost,rascunho,pendente,bozza,voorgesteld,concept,föreslagen,foreslått,foreslået,\
         utkast,ehdotettu,proponowan,zaproponowan,navržen,önerildi,предложен,черновик,запропонован,\
         提案,検討中,下書き,草案,保留,ドラフト,承認待,採用予定,未承認,提议,已提议,提議,草稿,待定,제안,초안,\
         검토,보류,승인 대기",
    ),
    (
        Status::Rejected,
        "rejected,declined,withdrawn,abandoned,cancelled,canceled,not accepted,abgelehnt,verworfen,\
         zurückgezogen,rejeté,refusé,abandonné,rechazad,rejeitad,rifiutat,afgewezen,avvisad,avvist,\
         afvist,hylätty,odrzucon,zamítnut,reddedildi,отклонен,отклонён,відхилен,却下,不採用,棄却,否決,\
         取り下げ,已拒绝,拒绝,已拒絕,已否决,거부,기각,반려",
    ),
    (
        Status::Archived,
        "deprecated,obsolete,retired,archived,outdated,reverted,veraltet,überholt,obsolet,obsolète,\
         déprécié,deprecad,depreciad,descontinuad,deprecat,verouderd,föråldrad,utdatert,forældet,\
         vanhentunut,przestarzał,zastaral,устарел,устаревш,застаріл,廃止,非推奨,廃棄,已废弃,废弃,已弃用,\
         弃用,已廢棄,已棄用,폐기",
    ),
    (
        Status::Superseded,
        "superseded,superceded,replaced,abgelöst,ersetzt,remplacé,reemplazad,sustituid,substituíd,\
         substituid,sostituit,superat,vervangen,ersatt,erstattet,korvattu,zastąpion,nahrazen,заменен,\
         заменён,замінен,置き換え,置換,已取代,已被取代,被取代,已替代,대체",
    ),
];

/// What a record says that it does to another.
const RELATIONS: [(LinkType, &str); 2] = [
    (
        LinkType::Supersedes,
        "supersedes,supercedes,replaces,ersetzt,remplace,reemplaza,sustituye,substitui,sostituisce,\
         vervangt,заменяет",
    ),
    (LinkType::Refines, "amends,ergänzt"),
];

/// After such a verb, one of these makes it passive.
const BY: &str = "by,durch,von,par,por,pela,pelo";

const FOLDERS: &str = "adr,adrs,madr,decisions,entscheidungen,architekturentscheidungen,décisions,\
    decisiones,decisões,decisoes,decisioni,besluiten,beslut,решения,意思決定,決定記録,决策记录,결정";

fn has(list: &str, word: &str) -> bool {
    list.split(',').any(|known| known == word)
}

/// In lower case, from its first letter on.
fn plain(text: &str) -> String {
    text.trim_start_matches(|c: char| !c.is_alphabetic()).nfc().collect::<String>().to_lowercase()
}

/// The part that a heading or a label names, as `2. Status`, `Status (状態)` and `Context and Problem` do.
pub fn part(name: &str) -> Option<Part> {
    let name = plain(name).replace('_', " ");
    let mut names = name.split(['/', '(', '（', '&', ',']).flat_map(|name| name.split(" and "));
    names.find_map(|name| {
        let name = name.trim_matches(|c: char| !c.is_alphabetic());
        let unqualified = QUALIFIERS.iter().find_map(|word| name.strip_prefix(word));
        let named = |name| PARTS.iter().find(|(_, names)| has(names, name)).map(|(part, _)| *part);
        named(name).or_else(|| named(unqualified?))
    })
}

/// The longest of the words that `text` begins with, as it is written there, and the rest.
fn leading<T: Copy>(lists: &[(T, &str)], text: &str) -> Option<(T, String, String)> {
    let text = plain(text).replace(['-', '_'], " ");
    let known = lists.iter().flat_map(|(it, words)| words.split(',').map(move |word| (*it, word)));
    let found = known.filter_map(|(meaning, word)| {
        let rest = text.strip_prefix(word)?;
        let after = rest.trim_start_matches(char::is_alphabetic);
        let has_no_spaces = word.starts_with(|c| c >= '\u{3000}');
        let ending = rest[..rest.len() - after.len()].chars().count();
        (ending <= 2 || has_no_spaces).then_some((meaning, word.len(), after))
    });
    let (meaning, _, after) = found.max_by_key(|(_, length, _)| *length)?;
    Some((meaning, text[..text.len() - after.len()].to_owned(), after.trim().to_owned()))
}

/// The status that a text begins with, its words, and what follows them.
pub fn status(text: &str) -> Option<(Status, String, String)> {
    leading(&STATUSES, text)
}

pub enum Relation {
    To(LinkType),
    SupersededBy,
}

/// What a clause such as `Supersedes ADR-3` or `Ersetzt durch ADR-5` says.
pub fn relation(clause: &str) -> Option<Relation> {
    let is_active_voice = |rest: &str| !has(BY, rest.split([' ', ':']).next().unwrap_or_default());
    let is_exact = |verb: &str| RELATIONS.iter().any(|(_, verbs)| has(verbs, verb));
    match leading(&RELATIONS, clause) {
        Some((link, verb, rest)) if is_exact(&verb) && is_active_voice(&rest) => {
            Some(Relation::To(link))
        }
        _ => status(clause).filter(|it| it.0 == Status::Superseded).map(|_| Relation::SupersededBy),
    }
}

/// Whether a folder's name speaks of decision records, as `architecture-decision-log` does.
pub fn is_of_records(folder: &str) -> bool {
    let folder = plain(folder);
    let words: Vec<_> = folder.split(|c: char| !c.is_alphabetic()).collect();
    words.iter().any(|word| has(FOLDERS, word))
        || words
            .windows(2)
            .any(|it| matches!(it, ["decision", "record" | "records" | "log" | "logs"]))
}
