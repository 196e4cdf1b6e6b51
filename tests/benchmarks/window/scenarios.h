#pragma once

// Each drives a window of its own, and prints what it measured.
namespace loupe::bench {

// On tensors and boxes.
void largeImage();
void filterSize();
void quitting();
void manyBoxes();
void nudges();
void longTable();
void coins();
void liveEdits();
void liveThreshold();
void longChain();

// On a detector.
void detector();
void largeModel();
void largeDataset();

// On what a script shows.
void shownFrames();

} // namespace loupe::bench
