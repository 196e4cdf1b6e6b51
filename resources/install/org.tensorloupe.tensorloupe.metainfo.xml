<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tensorloupe.tensorloupe</id>
  <name>TensorLoupe</name>
  <summary>Debug vision models and the ops around them</summary>
  <description>
    <p>
      TensorLoupe is a debugger for the ops around a vision model. Drop in a model and a photo, see outputs and gradients
      live, and click a box or a pixel to learn why it is what it is.
    </p>
    <p>
      Each step can behave as TensorFlow, PyTorch, ONNX Runtime, TF.js or OpenCV does, on the CPU or on OpenCL.
      Experiments also run from the command line, with no display.
    </p>
  </description>
  <launchable type="desktop-id">tensorloupe.desktop</launchable>
  <provides>
    <binary>tensorloupe</binary>
    <mediatype>application/x-tensorloupe-experiment</mediatype>
    <mediatype>application/x-tensorloupe-bundle</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
