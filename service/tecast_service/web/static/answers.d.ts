// The parts of the API's answers that the page reads. /openapi.json describes them in full.

export type Kind = "final" | "rapid" | "analysis" | "forecast";
export type Cube = (number | null)[][][];
type Values = (number | null)[];

export interface Source {
  name: string;
  kind: "maps" | "indices" | "realtime";
  failing: boolean;
  newest_day: string | null;
}

export interface Status {
  version: string;
  time: string;
  ready: boolean;
  waiting_for: string | null;
  next_run_expected_at: string;
  conditions: { kind: string; message: string }[];
  forecast: { issued_at: string; has_indices: boolean } | null;
  last_day: string | null;
  newest_observed_day: string | null;
  model: string | null;
  last_tick_at: string | null;
  sources: Source[];
  updates: { serving: boolean; reason: string; newest_map: string | null };
}

export interface Days {
  days: { day: string }[];
}

export interface Grid extends Partial<Record<"vtec" | "rms" | "departure" | "error", Cube>> {
  times: string[];
  lat: number[];
  lon: number[];
}

export interface Point {
  times: string[];
  kind: Kind[];
  vtec: Values;
  rms: Values;
  median: Values;
  departure: Values;
  unusual: (boolean | null)[];
  runs: { issued_at: string | null; lead_day: number; degraded: boolean }[];
}

export interface Alert {
  condition: "enhanced" | "depleted" | "icao_moderate" | "icao_severe";
  zone: "north" | "tropics" | "south";
  start: string;
  end: string;
  probability: number;
  peak: { time: string; lat: number; lon: number; kind: Kind; vtec: number };
}

export interface Alerts {
  alerts: Alert[];
  notice: string;
  median_days: number;
}

export interface Gain {
  rival: string;
  mode?: string;
  start: string;
  end: string;
  days: number;
  model_rmse: number;
  rival_rmse: number;
  gain: number | null;
  interval: [number, number] | null;
}

export interface Score {
  source: string;
  lead_day: number;
  day?: string;
  mae: number;
  rmse: number;
}

export interface Comparison {
  description: string;
  gain: Gain;
  scores: Score[];
  dates: string[];
}

export interface Skill {
  comparison: Comparison | null;
  scores: Score[];
  as_served: (Gain & { source: string })[];
  updates: (Gain & { lead_hours: number })[];
  notes: string[];
}
