<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tensorloupe-experiment">
    <comment>TensorLoupe experiment</comment>
    <sub-class-of type="application/json"/>
    <icon name="tensorloupe"/>
    <glob pattern="*.loupe.json" weight="60"/>
  </mime-type>
  <mime-type type="application/x-tensorloupe-bundle">
    <comment>TensorLoupe bundle</comment>
    <sub-class-of type="application/zip"/>
    <icon name="tensorloupe"/>
    <glob pattern="*.loupe.zip" weight="70"/>
  </mime-type>
</mime-info>
