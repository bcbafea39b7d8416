//! A model in memory, with the threads that run it.

use evenhand_models::Request;
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};
use sysinfo::System;

use crate::{
    Settings,
    backend::{Backend, Device, cpu::Cpu},
    batch::{self, Job, Recipient},
    checkpoint::{Checkpoint, Weights},
    decoder::{Decoder, Forward},
    error::{Error, Result, fail},
    prompt::Prompter,
};

/// The most memory for keys and values, unless one request needs more.
const CACHE_BYTES: u64 = 4 << 30;

pub struct Engine {
    threads: ThreadPool,
    prompter: Prompter,
    decoder: Box<dyn Forward>,
    /// How many tokens' keys and values are held at once.
    cache_tokens: usize,
}

impl Engine {
    pub fn load(checkpoint: &Checkpoint, device: Device) -> Result<Self> {
        let weights = Weights::open(checkpoint)?;
        let (needed, free) = (weights.parameters() * device.bytes_per_weight(), free_memory());
        let Some(spare) = free.checked_sub(needed) else {
            fail!(
                "the model needs {:.1} GB of memory, and {:.1} GB is free. Close other programs, choose a smaller \
                 model, or serve this one elsewhere and audit it as `compatible/`",
                needed as f64 / 1e9,
                free as f64 / 1e9
            )
        };
        fn on<B: Backend>(backend: B, checkpoint: &Checkpoint, weights: &Weights) -> Result<Box<dyn Forward>> {
            Ok(Box::new(Decoder::load(backend, checkpoint.config.clone(), weights)?))
        }
        let load_decoder = || match device {
            #[cfg(feature = "candle")]
            Device::Cuda | Device::Metal | Device::Candle => {
                on(crate::backend::candle::Candle::new(device)?, checkpoint, &weights)
            }
            _ => on(Cpu::new(device)?, checkpoint, &weights),
        };
        let threads = ThreadPoolBuilder::new().build().map_err(|error| Error(error.to_string()))?;
        let (prompter, decoder) = threads.join(|| Prompter::load(checkpoint), load_decoder);
        let cache_tokens = CACHE_BYTES.min(spare / 2) as usize / checkpoint.config.cache_bytes_per_token();
        Ok(Self { threads, prompter: prompter?, decoder: decoder?, cache_tokens })
    }

    pub fn answer(&mut self, requests: &[Request], settings: &Settings, out: &mut dyn Recipient) -> Result<()> {
        let Self { threads, prompter, decoder, cache_tokens } = self;
        threads.install(|| {
            let jobs = requests.par_iter().enumerate().map(|(at, request)| Job::new(at, request, prompter, settings));
            batch::run(jobs.collect::<Result<_>>()?, decoder.as_mut(), *cache_tokens, out)
        })
    }
}

fn free_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    // A container's file cache gives way to us, so only its resident memory counts against its limit.
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    match system.available_memory() {
        0 => u64::MAX,
        available => (available + system.free_swap()).min(in_container),
    }
}
