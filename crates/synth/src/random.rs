//! A small generator of our own, so that no dependency's update or platform's `ln` changes the dump.

pub struct Random(u64);

/// SplitMix64's finaliser.
pub fn scramble(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}

impl Random {
    /// A generator whose sequence depends only on these two numbers.
    pub fn keyed(first: u64, second: u64) -> Self {
        Self(scramble(scramble(first ^ 0x5851_F42D_4C95_7F2D).wrapping_add(second)))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        scramble(self.0)
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(bound)) >> 32) as u32
    }

    pub fn between(&mut self, least: u32, most: u32) -> u32 {
        least + self.below(most - least + 1)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        f64::from((self.bits() >> 32) as u32) < probability * 4_294_967_296.0
    }

    /// A geometrically distributed count.
    pub fn count(&mut self, mean: f64) -> u32 {
        let (mut count, another) = (0, mean / (mean + 1.0));
        while self.chance(another) {
            count += 1;
        }
        count
    }

    /// A count that is now and then huge, like the authors of a physics paper.
    pub fn heavy_count(&mut self, mean: f64) -> u32 {
        let factor = if self.chance(0.002) { 50.0 } else { 0.9 };
        self.count(mean * factor)
    }

    /// A rank below `bound`, by Zipf's law: ranks 1–2, 2–4, 4–8 and so on are equally likely.
    pub fn skewed(&mut self, bound: u32) -> u32 {
        loop {
            let octave = 1 << self.below(bound.ilog2() + 1);
            let rank = octave - 1 + self.below(octave);
            if rank < bound {
                return rank;
            }
        }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// One of `choices`. Earlier ones are more likely.
    pub fn favour<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.skewed(choices.len() as u32) as usize]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last as u32 + 1) as usize);
        }
    }
}
