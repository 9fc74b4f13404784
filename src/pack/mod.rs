//! Packs as one model, in which every value knows its file and place.
