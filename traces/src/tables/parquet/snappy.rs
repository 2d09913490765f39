//! Snappy, for the pages of a time column.
//!
//! A stream is a sequence of *literals*, which are bytes as they are, and *copies* of earlier output.
//! A clock's reading is a few new bytes and a copy of the rest from a recent reading. A general
//! decoder writes the two apart, and the processor stalls when the next copy reads across both. Here
//! they are joined in a register and written as one word. Other numbers gain nothing by that.

/// The longest copy takes three bytes and gives 64.
const MOST_GROWTH: usize = 22;

/// Short literals and copies are moved in one piece of this size, and the excess is written over.
const SLACK: usize = 16;

/// The copy in a pair comes from less far back than this.
const NEAR: usize = 256;

/// Appends what `input` stands for to `out`, unless it is damaged.
pub(super) fn decompress(mut input: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let length = stated_length(&mut input).filter(|&length| length / MOST_GROWTH <= input.len())?;
    let start = out.len();
    out.resize(start + length + SLACK, 0);
    let (room, mut read, mut written) = (&mut out[start..], 0, 0);
    while read < input.len() {
        (read, written) = pairs(input, read, room, written);
        (read, written) = element(input, read, room, written)?;
    }
    out.truncate(start + length);
    (written == length).then_some(())
}

fn stated_length(input: &mut &[u8]) -> Option<usize> {
    let digits = input.split_off(..=input.iter().take(5).position(|&byte| byte < 0x80)?)?;
    usize::try_from(digits.iter().rfold(0u64, |length, byte| length << 7 | u64::from(byte & 0x7f))).ok()
}

/// Takes pairs of a short literal and a short copy, for as long as they come. It leaves some input.
#[inline(always)]
fn pairs(input: &[u8], read: usize, room: &mut [u8], written: usize) -> (usize, usize) {
    let (Some(mut start), Some(last)) = (written.checked_sub(NEAR), room.len().checked_sub(NEAR + SLACK))
    else {
        return (read, written);
    };
    let mut rest = &input[read..];
    while let Some(&next) = rest.first_chunk()
        && start <= last
        && let Some(span) = room[start..].first_chunk_mut()
    {
        // With a branch for each length of literal, no pair waits to learn where it begins.
        macro_rules! take {
            ($($new:literal),*) => {
                $(if let Some(length) = pair::<$new>(u64::from_le_bytes(next), span) {
                    (rest, start) = (&rest[$new + 3..], start + length);
                    continue;
                })*
            };
        }
        take!(3, 4, 2, 1);
        break;
    }
    (input.len() - rest.len(), start + NEAR)
}

/// If `next` begins with a literal of `NEW` bytes and a copy from within `span`, writes them at
/// [`NEAR`], and gives their length.
#[inline(always)]
fn pair<const NEW: usize>(next: u64, span: &mut [u8; NEAR + SLACK]) -> Option<usize> {
    let (copy, old) = (8 * (NEW + 1), u64::MAX << (8 * NEW));
    if next & (0xff | 0xe3 << copy) != (NEW as u64 - 1) << 2 | 1 << copy {
        return None;
    }
    let (length, back) =
        (NEW + 4 + (next >> (copy + 2) & 7) as usize, usize::from((next >> (copy + 8)) as u8));
    if back < 8 {
        return None;
    }
    let joined = next >> 8 & !old | u64::from_le_bytes(*span[NEAR - back..].first_chunk()?) & old;
    span[NEAR..NEAR + 8].copy_from_slice(&joined.to_le_bytes());
    if length > 8 {
        span.copy_within(NEAR - back + 8..NEAR - back + 16, NEAR + 8);
    }
    Some(length)
}

/// Takes any one literal or copy.
#[inline(always)]
fn element(input: &[u8], read: usize, room: &mut [u8], written: usize) -> Option<(usize, usize)> {
    let (&tag, rest) = input[read..].split_first()?;
    let number =
        |bytes: usize| Some(rest.get(..bytes)?.iter().rfold(0, |it, &byte| it << 8 | usize::from(byte)));
    let code = usize::from(tag >> 2);
    let (length, back, bytes) = match tag & 3 {
        0 if code < SLACK && rest.len() >= SLACK => {
            room.get_mut(written..written + SLACK)?.copy_from_slice(&rest[..SLACK]);
            return Some((read + code + 2, written + code + 1));
        }
        0 => {
            let bytes = code.saturating_sub(59);
            let literal = rest.get(bytes..)?.get(..=if bytes == 0 { code } else { number(bytes)? })?;
            room.get_mut(written..)?.get_mut(..literal.len())?.copy_from_slice(literal);
            return Some((read + 1 + bytes + literal.len(), written + literal.len()));
        }
        1 => ((code & 7) + 4, code >> 3 << 8 | number(1)?, 1),
        2 => (code + 1, number(2)?, 2),
        _ => (code + 1, number(4)?, 4),
    };
    let from = written.checked_sub(back).filter(|_| back > 0)?;
    let span = room.get_mut(from..written + length + 8)?;
    if back >= 8 {
        let mut at = 0;
        while at < length {
            span.copy_within(at..at + 8, back + at);
            at += 8;
        }
    } else {
        (0..length).for_each(|at| span[back + at] = span[at]);
    }
    Some((read + 1 + bytes, written + length))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    /// Times as integers or floats, with any jitter, after a few bytes of something else.
    fn page() -> impl Strategy<Value = Vec<u8>> {
        let step = select(vec![0u64, 1, 4000, 10_000_000, 1_000_000_000]);
        let jitter = select(vec![1u64, 1, 300, 1 << 30, u64::MAX]);
        let noise = prop::collection::vec(any::<u64>(), 0..300);
        (prop::collection::vec(0..3u8, 0..80), any::<(u64, bool)>(), step, jitter, noise).prop_map(
            |(mut page, (start, is_float), step, jitter, noise)| {
                for (row, noise) in (0..).zip(noise) {
                    let time = start.wrapping_add(row * step).wrapping_add(noise % jitter);
                    page.extend(if is_float {
                        (time as u32 as f64).to_le_bytes()
                    } else {
                        time.to_le_bytes()
                    });
                }
                page
            },
        )
    }

    fn ours(stream: &[u8]) -> Option<Vec<u8>> {
        let mut out = vec![7; 3];
        super::decompress(stream, &mut out).map(|()| out.split_off(3))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_reads_and_refuses_what_the_snap_crate_does(page in page(), harms in any::<[(Index, u8); 8]>()) {
            let stream = snap::raw::Encoder::new().compress_vec(&page).unwrap();
            prop_assert_eq!(ours(&stream), Some(page));
            for (at, byte) in harms {
                let (mut changed, at) = (stream.clone(), at.index(stream.len()));
                changed[at] = byte;
                for damaged in [&changed[..], &stream[..at]] {
                    prop_assert_eq!(ours(damaged), snap::raw::Decoder::new().decompress_vec(damaged).ok());
                }
            }
        }
    }

    #[test]
    fn a_copy_may_state_its_distance_in_four_bytes() {
        assert_eq!(ours(&[5, 1 << 2, b'a', b'b', 2 << 2 | 3, 2, 0, 0, 0]).unwrap(), b"ababa");
    }
}
