//! A Bloom filter of the runs of letters in one chunk of transcripts, so that a search for a rare word loads few chunks.
//!
//! `bitsOf` in `web/explorer.js` computes the same bits for a query. A chunk that lacks one of them cannot match.

/// About a quarter of them are set by half a megabyte of English.
const BITS: usize = 120_000;

/// The last four letters, and the last six. A Chinese character counts as three letters.
const RUNS: [u64; 2] = [(1 << 32) - 1, (1 << 48) - 1];

/// Six bits to a character, counted from `?`.
pub fn sieve(text: &str) -> String {
    let mut bits = vec![false; BITS];
    let mut recent = 0u64;
    for c in text.chars() {
        recent = match c {
            '\u{4e00}'..='\u{9fff}' => recent << 24 | u64::from(c),
            _ if c.is_ascii_alphanumeric() => recent << 8 | u64::from(c.to_ascii_lowercase()),
            _ => 0,
        };
        for run in RUNS {
            let hash = (recent & run).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            bits[((hash * BITS as u64) >> 32) as usize] = true;
        }
    }
    bits.chunks(6).map(|six| char::from(b'?' + six.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_passes_only_where_it_may_be() {
        let chunk = sieve("They spoke of HERITAGE.\n为传统感到自豪");
        let passes = |word| sieve(word).bytes().zip(chunk.bytes()).all(|(a, b)| (a - b'?') & !(b - b'?') == 0);
        assert_eq!(["heritage", "为传统", "hermitage", "为传说"].map(passes), [true, true, false, false]);
    }
}
