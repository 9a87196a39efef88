use std::fs;

use serde_json::{Value, json};

use super::kernels::{Kernels, Linear, Matrix};
use super::prepared::{self, Writer};
use super::tokenizer::{self, Tokenizer};

fn ids_of<'a>(pieces: impl IntoIterator<Item = &'a str>) -> Value {
    pieces.into_iter().zip(0..).map(|(piece, id): (_, u32)| (piece, id)).collect()
}

/// Holds our tokenizer to the library's, on random texts of the alphabet.
fn assert_agrees(mut file: Value, alphabet: &str) {
    file["post_processor"] = json!({ "type": "BertProcessing", "cls": ["(", 1], "sep": [")", 2] });
    let (json, target) = (tempfile::NamedTempFile::new().unwrap(), tempfile::tempfile().unwrap());
    fs::write(&json, file.to_string()).unwrap();
    let mut writer = Writer::new(&target);
    let index = tokenizer::convert(json.path(), &mut writer).unwrap();
    writer.finish(&index).unwrap();
    let (blobs, index) = prepared::open(&target).unwrap();
    let ours = Tokenizer::load(index, &blobs).unwrap();
    let theirs = tokenizers::Tokenizer::from_file(&json).unwrap();
    let (mut random, alphabet) =
        (fastrand::Rng::with_seed(1), alphabet.chars().collect::<Vec<_>>());
    for _ in 0..1000 {
        let text: String =
            (0..random.usize(..24)).map(|_| *random.choice(&alphabet).unwrap()).collect();
        let wanted = theirs.encode(&*text, false).unwrap();
        let places = wanted.get_offsets().iter().map(|&(start, end)| start..end);
        let wanted: Vec<_> = wanted.get_ids().iter().copied().zip(places).collect();
        assert_eq!(ours.encode(&text).unwrap(), wanted, "{text:?}");
        assert_eq!(ours.ids(&text, 100).unwrap(), theirs.encode(&*text, true).unwrap().get_ids());
    }
}

#[test]
fn word_pieces_agree_with_the_library() {
    let vocab = ids_of("[UNK] [CLS] [SEP] a b ab e ##a ##b ##ba ##e . 迁 \"".split(' '));
    let file = json!({
        "normalizer": { "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "model": { "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 6, "vocab": vocab },
    });
    assert_agrees(file, "aaabbbBÉéx .\"迁移\n\0\u{301}#");
}

#[test]
fn byte_pairs_agree_with_the_library() {
    let vocab = ids_of("a b e . Ġ Ċ Ã © Ì ģ aa ab Ġa aaa Ġab Ã© abab".split(' '));
    let spaces = json!({ "id": 17, "content": "  ", "special": false, "normalized": true, "single_word": false, "lstrip": false, "rstrip": false });
    let file = json!({
        "added_tokens": [spaces],
        "normalizer": { "type": "NFC" },
        "pre_tokenizer": { "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true },
        "model": { "type": "BPE", "vocab": vocab, "merges": ["a b", "a a", "Ġ ab", "Ġ a", "aa a", "Ã ©", "ab ab"] },
    });
    assert_agrees(file, "aaaabbbeé   .\n");
}

#[test]
fn unigrams_agree_with_the_library() {
    let pieces =
        "▁ a b ▁a ab ba aba ▁ab bb 迁 迁移".split(' ').zip([2, 3, 3, 4, 5, 6, 7, 7, 9, 8, 9]);
    let vocab = pieces.map(|(piece, cost)| json!([piece, -f64::from(cost)]));
    let vocab: Value = [json!(["<unk>", 0.0])].into_iter().chain(vocab).collect();
    let spaces =
        [json!({ "type": "WhitespaceSplit" }), json!({ "type": "Metaspace", "replacement": "▁" })];
    let file = json!({
        "normalizer": null,
        "pre_tokenizer": { "type": "Sequence", "pretokenizers": spaces },
        "model": { "type": "Unigram", "unk_id": 0, "vocab": vocab },
    });
    assert_agrees(file, "aaabbbxé  迁移\n");
}

#[test]
fn a_dense_layer_is_near_the_exact_product_at_any_size_packed_or_not() {
    let mut random = fastrand::Rng::with_seed(1);
    for (tokens, inputs, outputs) in [(1, 3, 5), (9, 64, 33), (4, 100, 16), (2, 1100, 40)] {
        let weights: Vec<i8> = (0..inputs * outputs).map(|_| random.i8(-127..)).collect();
        // One token is far larger than the rest, and one is all zeros.
        let size = |at: usize| [1.0, 500.0, 0.0][at / inputs % 3];
        let states: Vec<f32> =
            (0..tokens * inputs).map(|at| (random.f32() - 0.3) * size(at)).collect();
        let file = tempfile::tempfile().unwrap();
        let mut writer = Writer::new(&file);
        let bytes = writer.add([bytemuck::cast_slice(&weights).to_vec()]).unwrap();
        writer.finish(&()).unwrap();
        let (blobs, ()) = prepared::open(&file).unwrap();
        let matrix = Matrix { bytes, scales: vec![0.01; outputs], columns: inputs };
        let linear = Linear { matrix, bias: Some(vec![2.0; outputs]), packed: Default::default() };
        let kernels = Kernels::new(&blobs);
        let product = kernels.linear(&linear, &states).unwrap();
        for (at, got) in product.iter().enumerate() {
            let (token, row) = (at / outputs * inputs, at % outputs * inputs);
            let exact: f32 =
                (0..inputs).map(|it| states[token + it] * f32::from(weights[row + it])).sum();
            let error = (got - 2.0 - 0.01 * exact).abs();
            assert!(
                error <= 0.008 * size(token) * (inputs as f32).sqrt(),
                "{error} at {at} of {inputs}"
            );
        }
        kernels.pack(&linear);
        assert_eq!(kernels.linear(&linear, &states).unwrap(), product);
    }
}

#[test]
fn a_prepared_file_that_is_cut_or_changed_is_noticed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = Writer::new(file.as_file());
    writer.add([b"blob".to_vec()]).unwrap();
    writer.finish(&"index").unwrap();
    let sound = fs::read(&file).unwrap();
    assert!(prepared::is_sound(file.as_file()));
    for at in 0..sound.len() {
        let mut changed = sound.clone();
        changed[at] ^= 0x80;
        fs::write(&file, changed).unwrap();
        assert!(!prepared::is_sound(file.as_file()), "{at}");
        fs::write(&file, &sound[..at]).unwrap();
        assert!(prepared::open::<String>(file.as_file()).is_err(), "{at}");
    }
}
