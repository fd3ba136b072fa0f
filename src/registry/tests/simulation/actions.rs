//! What happens next, and what the disk and the clock may do.

use super::super::period;
use super::world::World;
use crate::registry::Registry;

impl World {
    pub fn act(&mut self) {
        match self.random.u32(..258) {
            0..14 => self.ask_to_create(),
            14..30 => self.finish_create(),
            30..37 => self.register_job(),
            37..53 => self.go_on_starting(),
            53..58 => self.open_run(),
            58..60 => self.send_again(),
            60..64 => self.fan_out(),
            64..76 => self.finish_post(),
            76..78 => self.detach(),
            78..80 => self.hand_run_over(),
            80..122 => self.finish_fetch(),
            122..144 => self.change_a_source(),
            144..148 => self.cancel(),
            148..158 => self.wait(),
            158..170 => self.finish_waiter(),
            170..179 => self.change_a_host(),
            179..189 => self.answer_check(),
            189..201 => self.finish_push(),
            201..205 => self.relay(),
            205 => self.stay_closed(),
            206 => self.choose_route_again(),
            207..210 => self.resume(),
            210..214 => self.toggle_disk(),
            214..218 => self.jump(),
            218..220 => self.crash(),
            220 => self.reboot(),
            221..229 => self.ask_for_group(),
            _ => self.pass_time(),
        };
    }

    fn toggle_disk(&mut self) -> Option<()> {
        self.journal.is_full = !self.journal.is_full && self.random.bool();
        None
    }

    /// The clock is set back or ahead, or the broker gets no turn for a while.
    fn jump(&mut self) -> Option<()> {
        let (by, before) = (period(self.random.choice(["1ms", "10s", "6m", "1h"])?), self.now);
        let is_ahead = self.random.bool();
        self.now = if is_ahead { before + by } else { before - by };
        self.steady = (!is_ahead || self.random.bool()).then_some(before);
        self.step(Registry::fire_timers)
    }

    pub fn pass_time(&mut self) -> Option<()> {
        self.now = self.registry.next_timer()?.clamp(self.now, self.now + period("10m"));
        self.step(Registry::fire_timers)
    }

    /// As much as that, whatever the timers say.
    pub fn pass(&mut self, time: &str) -> Option<()> {
        self.now = self.now + period(time);
        self.step(Registry::fire_timers)
    }
}
