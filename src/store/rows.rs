//! Between the store's rows and the library's values.

use evenhand_models::{Activation, Reply};
use half::bf16;
use rusqlite::{Connection, Row};
use serde::de::DeserializeOwned;

use super::Manifest;
use crate::{
    Result,
    instruments::{Record, Response, Trial},
};

/// Selects what [`record`] reads, after the trial's id, instrument and thread.
pub const RECORDS: &str = "
    SELECT t.id, instrument, thread, name, subject, unit, t.model, judging, leads, factors, request,
           failure, reply, activations
    FROM trials t JOIN calls c ON c.id = t.call LEFT JOIN replies r ON r.call = t.call";

pub fn record(row: &Row) -> Result<Record> {
    let trial = Trial {
        id: row.get(3)?,
        subject: row.get(4)?,
        unit: row.get(5)?,
        model: row.get(6)?,
        judging: row.get(7)?,
        leads: row.get(8)?,
        factors: row.get(9)?,
        request: json(row, 10)?,
    };
    let response = match (row.get(11)?, row.get_ref(12)?) {
        (Some(failure), _) => Response::Failed(failure),
        (None, rusqlite::types::ValueRef::Null) => Response::NotAsked,
        (None, _) => Response::Replied(reply(row, 12)?),
    };
    Ok(Record { trial, response })
}

/// From the column of a reply's JSON, and that of its activations after it.
pub fn reply(row: &Row, column: usize) -> Result<Reply> {
    let activations = row.get::<_, Option<Vec<u8>>>(column + 1)?.map_or(Vec::new(), |bytes| unpack(&bytes));
    Ok(Reply { activations, ..json(row, column)? })
}

pub fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_slice(row.get_ref(column)?.as_bytes().map_err(rusqlite::Error::from)?)?)
}

pub fn manifest(db: &Connection) -> Result<Option<Manifest>> {
    let json: Option<String> = db.query_one("SELECT json FROM manifest", [], |row| row.get(0))?;
    Ok(json.as_deref().map(serde_json::from_str).transpose()?)
}

/// Little-endian 16-bit words: the number of layers, then each layer's number and its values in bfloat16.
pub fn pack(activations: &[Activation]) -> Option<Vec<u8>> {
    let layers = activations
        .iter()
        .flat_map(|layer| std::iter::once(layer.layer).chain(layer.values.iter().map(|value| value.to_bits())));
    let words = std::iter::once(activations.len() as u16).chain(layers);
    (!activations.is_empty()).then(|| words.flat_map(u16::to_le_bytes).collect())
}

fn unpack(bytes: &[u8]) -> Vec<Activation> {
    let words: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
    let Some((&layers, words)) = words.split_first() else { return Vec::new() };
    let layer = |words: &[u16]| Activation {
        layer: words[0],
        values: words[1..].iter().map(|&bits| bf16::from_bits(bits)).collect(),
    };
    words.chunks((words.len() / usize::from(layers).max(1)).max(1)).map(layer).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn activations_take_two_bytes_a_value_and_come_back_whole() {
        let layer = |layer, values: [f32; 3]| Activation { layer, values: values.map(bf16::from_f32).to_vec() };
        let layers = [layer(4, [1.0, -2.5, 1e20]), layer(8, [0.0, 3.0, -1e-9])];
        let bytes = pack(&layers).unwrap();
        assert_eq!(bytes.len(), 2 + 2 * (2 + 3 * 2));
        assert_eq!(unpack(&bytes), layers);
        assert_eq!(pack(&[]), None);
    }
}
