//! Finding a time among sorted keys, in about the same time however many there are.

/// Sorted times, with an index over equal stretches of their range.
pub(super) struct Timeline {
    /// The last is infinite, and is no key.
    times: Box<[f32]>,
    /// For each bucket, how many times lie in the buckets before it.
    buckets: Box<[u32]>,
    start: f32,
    buckets_per_second: f32,
}

impl Timeline {
    /// With this many buckets for each time, few hold more than one.
    const BUCKETS_PER_TIME: usize = 2;

    pub fn new(times: &[f32]) -> Self {
        let (count, start) = (
            Self::BUCKETS_PER_TIME * times.len() + 1,
            times.first().copied().unwrap_or(0.0),
        );
        let mut timeline = Self {
            times: times.iter().copied().chain([f32::INFINITY]).collect(),
            buckets: vec![0; count].into(),
            start,
            buckets_per_second: count as f32 / (times.last().unwrap_or(&start) - start),
        };
        let before = |bucket| times.partition_point(|&time| timeline.bucket(time) < bucket) as u32;
        timeline.buckets = (0..count).map(before).collect();
        timeline
    }

    /// How many of the times are not after a finite one.
    #[inline(always)]
    pub fn count_up_to(&self, time: f32) -> usize {
        let first = self.buckets[self.bucket(time)] as usize;
        let count = first + usize::from(self.times[first] <= time);
        match self.times[count] <= time {
            true => count + self.times[count..].partition_point(|&key| key <= time),
            false => count,
        }
    }

    /// A later time is never in an earlier bucket, whatever overflows.
    #[inline(always)]
    fn bucket(&self, time: f32) -> usize {
        let position = (time - self.start) * self.buckets_per_second;
        (position as u32 as usize).min(self.buckets.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_as_a_search_would() {
        let crowded = [0.0, 1e-9, 2e-9, 3e-9, 0.5, 0.500001, 100.0];
        let lists: [&[f32]; 5] = [
            &[],
            &[2.0],
            &crowded,
            &[-3e38, 0.0, 3e38],
            &[0.0, 1e-44, 2e-44],
        ];
        for times in lists {
            let (timeline, probes) = (
                Timeline::new(times),
                times.iter().chain(&[-1e38, -1.0, 0.25, 1e38]),
            );
            for time in probes.flat_map(|it| [it.next_down(), *it, it.next_up()]) {
                let expected = times.iter().filter(|&&key| key <= time).count();
                assert_eq!(timeline.count_up_to(time), expected, "{time} in {times:?}");
            }
        }
    }
}
