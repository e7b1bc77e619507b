"""The HDF5 file. This is the only package that imports h5py."""
